// What is wrong with a graph.

// name: unconnected
// Nodes with no edge to another live node.
MATCH (n)
WHERE n.live_until > $now AND n.space IN $spaces
OPTIONAL MATCH (n)-[e:LINK|ABOUT]-(far)
WHERE e.live AND e.space IN $spaces AND far.live_until > $now AND far.space IN $spaces AND far.id <> n.id
WITH n.id AS id, n.title AS title, n.path AS path, n.updated_at AS updated_at, n.position AS position,
     count(far.id) AS edges
WHERE edges = 0
RETURN id, title, path, updated_at, position
ORDER BY position;

// name: broken_links
// A link in a text goes with that text, so it is broken only while its source is live.
// A link made by hand is broken when either end is gone.
MATCH (a)-[l:LINK]->(b)
WHERE l.live AND l.space IN $spaces AND a.space IN $spaces AND b.space IN $spaces
  AND ((a.live_until > $now AND b.live_until <= $now) OR (a.live_until <= $now AND l.wanted = ''))
RETURN l.id AS id, l.type AS type, l.wanted AS wanted, l.position AS position,
       a.id AS source, a.title AS source_title, a.path AS source_path, a.live_until > $now AS source_live,
       a.state AS source_state, a.retired_by AS source_retired_by,
       b.id AS target, b.title AS target_title, b.live_until > $now AS target_live,
       b.state AS target_state, b.retired_by AS target_retired_by
ORDER BY position;

// name: memories_with_lookalikes
MATCH (m:Memory)
WHERE m.live_until > $now AND m.space IN $spaces AND m.lookalikes <> '[]'
RETURN m.id AS id, m.position AS position
ORDER BY position;

// name: mentionable_names
MATCH (n:Entity:Document:Source)
WHERE n.live_until > $now AND n.space IN $spaces
RETURN n.id AS id, n.title AS title;

// name: recent_texts
// Sources are not edited, so a mention in one has no remedy.
MATCH (n:Memory:Document)
WHERE n.live_until > $now AND n.space IN $spaces
RETURN n.id AS id, n.title AS title, n.text AS text, n.path AS path, n.front_matter AS front_matter,
       n.updated_at AS updated_at, n.position AS position
ORDER BY updated_at DESC, position DESC
LIMIT $most;

// name: edges_from_recent
MATCH (a:Memory:Document)-[e:LINK|ABOUT]->(b)
WHERE a.updated_at >= $since AND a.space IN $spaces AND e.live AND e.space IN $spaces
RETURN a.id AS source, b.id AS target;
