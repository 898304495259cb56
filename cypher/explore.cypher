// Queries for exploring, on the schema of public.cypher. Run one by its name, as in
// `kb.cypher("tagged", {"tag": "billing"})`, or paste its text into `kb.cypher` and change it.
// The first line of each comment is what `kb.cypher("queries")` shows.

// name: counts
// How many nodes there are of each label and type.
// A pattern without a label would take in the replaced memories too.
MATCH (n:Memory:Document:Source:Entity)
WHERE NOT n.inferred
RETURN label(n) AS label, n.type AS type, count(*) AS count
ORDER BY count DESC, label, type;

// name: hubs
// The 25 best connected entities and files.
// A pattern without an arrow counts the edges in both directions.
MATCH (n:Entity:Document:Source)-[:LINK|ABOUT]-()
RETURN n.id AS id, n.title AS title, count(*) AS connections
ORDER BY connections DESC, title, id
LIMIT 25;

// name: orphans
// Nodes with no edge at all.
MATCH (n:Memory:Document:Source:Entity)
WHERE NOT EXISTS { MATCH (n)-[:LINK|ABOUT|MENTIONS]-() }
RETURN n.id AS id, label(n) AS label, n.title AS title
ORDER BY title, id;

// name: recent
// The 25 nodes that changed last.
MATCH (n:Memory:Document:Source:Entity)
WHERE NOT n.inferred
RETURN n.id AS id, label(n) AS label, n.title AS title, n.updated_at AS updated_at
ORDER BY updated_at DESC, id
LIMIT 25;

// name: tags
// Every tag, with how many nodes have it.
// UNWIND makes a row of each item of a list.
MATCH (n:Memory:Document:Source:Entity)
UNWIND n.tags AS tag
RETURN tag, count(*) AS count
ORDER BY count DESC, tag;

// name: tagged
// The nodes that have a tag, newest first.
MATCH (n:Memory:Document:Source:Entity)
WHERE $tag IN n.tags
RETURN n.id AS id, n.title AS title, n.created_at AS created_at
ORDER BY created_at DESC, id;

// name: neighbours
// What is one edge away from the node with this name or title.
// Outgoing edges, then incoming ones. An ABOUT edge has no type.
MATCH (n:Entity:Document:Source)-[e:LINK]->(far)
WHERE n.title = $name
RETURN far.id AS id, far.title AS title, e.type AS type, 'out' AS direction
UNION ALL
MATCH (n:Entity:Document:Source)<-[e:LINK|ABOUT]-(far)
WHERE n.title = $name
RETURN far.id AS id, far.title AS title, coalesce(e.type, 'about') AS type, 'in' AS direction;

// name: mentioning
// The texts that mention this name or title, which is inferred from their words.
MATCH (text)-[:MENTIONS]->(n)
WHERE n.title = $name
RETURN text.id AS id, text.title AS title, n.inferred AS is_inferred_entity
ORDER BY title, id;

// name: replacements
// What has been replaced, and by what, latest first.
MATCH (newer)-[:REPLACES]->(older:Replaced)
RETURN older.id AS id, older.text AS was, newer.id AS replaced_by, newer.text AS became, older.updated_at AS replaced_at
ORDER BY replaced_at DESC, id;

// name: shortest_path
// A shortest chain of up to 8 edges, in either direction, between two names or titles.
// Return `p` itself for the whole nodes and edges.
MATCH p = (a:Entity:Document:Source)-[:LINK|ABOUT* SHORTEST 1..8]-(b:Entity:Document:Source)
WHERE a.title = $source AND b.title = $target
RETURN length(p) AS steps, properties(nodes(p), 'title') AS titles, properties(nodes(p), 'id') AS ids
ORDER BY steps;

// name: shared_subjects
// Pairs of entities that the same memories are about.
// Comparing the ids keeps one of each pair's two orders.
MATCH (a:Entity)<-[:ABOUT]-(:Memory)-[:ABOUT]->(b:Entity)
WHERE a.id < b.id
RETURN a.id AS first_id, a.name AS first, b.id AS second_id, b.name AS second, count(*) AS memories
ORDER BY memories DESC, first, second;

// name: open_tasks
// Tasks that are not closed, oldest first.
// A task without a status has NULL there, which no comparison would let through.
MATCH (m:Memory)
WHERE lower(m.type) = 'task'
  AND NOT lower(coalesce(m.status, '')) IN
      ['done', 'completed', 'closed', 'resolved', 'cancelled', 'canceled', 'superseded', 'archived']
RETURN m.id AS id, m.title AS title, m.status AS status, m.created_at AS created_at
ORDER BY created_at, id;

// name: expiring
// What will expire, soonest first.
MATCH (n:Memory:Document:Source:Entity)
WHERE n.expires_at IS NOT NULL
RETURN n.id AS id, n.title AS title, n.expires_at AS expires_at
ORDER BY expires_at, id;
