// One node and what is next to it. Each query starts from a labelled key, the only fast lookup that Kùzu has.
// A `WITH` keeps the filter on the far node out of the pattern, where it can make the planner scan that whole table.

// name: node
// vary: Entity
MATCH (n:Entity {id: $id})
WHERE n.live_until > $now AND n.space IN $spaces
RETURN n.id AS id, n.title AS title, n.text AS text, n.size AS size, n.type AS type, n.status AS status,
       n.tags AS tags, n.session AS session, n.path AS path, n.front_matter AS front_matter, n.project AS project,
       n.author AS author, n.version AS version, n.created_at AS created_at, n.updated_at AS updated_at,
       n.live_until AS live_until, n.digest AS digest;

// name: memories_about
// Newest first.
// vary: Entity
MATCH (e:Entity {id: $id})<-[a:ABOUT]-(m:Memory)
WITH a, m
WHERE a.live AND m.live_until > $now AND m.space IN $spaces
RETURN m.id AS id, left(m.text, $width) AS text, m.size AS size, m.type AS type,
       m.status AS status, m.version AS version, m.created_at AS created_at, m.position AS position
ORDER BY created_at DESC, position DESC
LIMIT $most;

// name: memory_titles_about
// vary: Entity
MATCH (e:Entity {id: $id})<-[a:ABOUT]-(m:Memory)
WITH a, m
WHERE a.live AND m.live_until > $now AND m.space IN $spaces
RETURN m.id AS id, m.title AS title;

// name: links_of
// Outgoing first.
// vary: Entity
MATCH (n:Entity {id: $id})-[l:LINK]-(far)
WITH l, far
WHERE l.live AND l.space IN $spaces AND far.live_until > $now AND far.space IN $spaces
RETURN far.id AS id, far.title AS title, l.type AS type, l.position AS position,
       CASE WHEN l.source_id = $id THEN 'out' ELSE 'in' END AS direction
ORDER BY direction DESC, position
LIMIT $most;

// name: count_edges_of
// vary: Entity, LINK
MATCH (n:Entity {id: $id})-[e:LINK]-(far)
WITH e, far
WHERE e.live AND e.space IN $spaces AND far.live_until > $now AND far.space IN $spaces
RETURN count(*) AS count;

// name: links_between
// Broken ones too.
// vary: Memory, Entity
MATCH (a:Memory {id: $source})-[l:LINK]->(b:Entity)
WITH l, b
WHERE b.id = $target AND l.live AND l.space IN $spaces
RETURN l.id AS id, l.type AS type, l.wanted <> '' AS in_text, l.position AS position
ORDER BY position;

// name: links_made_by_hand_of
// vary: Entity
MATCH (n:Entity {id: $id})-[l:LINK]-()
WITH l
WHERE l.live AND l.wanted = '' AND l.space IN $spaces
RETURN DISTINCT l.id AS id;

// name: memories_retired_with
MATCH (e:Entity {id: $id})<-[a:ABOUT]-(m:Memory)
WITH a, m
WHERE a.live AND m.retired_by = $id AND m.space IN $spaces
RETURN m.id AS id;

// name: dead_links_of
// vary: Entity
// For bookkeeping, so in every space.
MATCH (e:Entity {id: $id})-[l:LINK]-()
WITH l
WHERE NOT l.live
RETURN DISTINCT l.id AS id;
