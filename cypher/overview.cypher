// Where to start in a graph that is too large to read.

// name: count_nodes
MATCH (n)
WHERE n.live_until > $now AND n.space IN $spaces
RETURN label(n) AS label, count(*) AS count;

// name: count_links
MATCH (a)-[l:LINK]->(b)
WHERE l.live AND l.space IN $spaces
  AND a.live_until > $now AND a.space IN $spaces AND b.live_until > $now AND b.space IN $spaces
RETURN count(*) AS count;

// name: count_nodes_by_space
// Across projects; `$readable` is every space that the caller has access to.
MATCH (n)
WHERE n.live_until > $now AND n.space IN $readable
RETURN n.project AS project, count(*) AS count
ORDER BY count DESC, project;

// name: indexes
// Pages and entities that exist to list others. The shortest path is the front page.
MATCH (n:Document:Entity)
WHERE n.live_until > $now AND n.space IN $spaces
  AND (lower(n.type) CONTAINS 'index' OR n.title ENDS WITH '_INDEX' OR lower(n.title) = 'index'
       OR regexp_matches(lower(n.path), '[^a-z0-9 _.-](_?index|readme|summary|home)[.][a-z]+$'))
RETURN n.id AS id, n.title AS title, n.type AS type, size(n.path) AS depth, n.position AS position
ORDER BY depth, position
LIMIT $most;

// name: hubs
// The best connected pages and entities.
MATCH (n:Document:Source:Entity)-[e:LINK|ABOUT]-(far)
WHERE e.live AND e.space IN $spaces
  AND n.live_until > $now AND n.space IN $spaces AND far.live_until > $now AND far.space IN $spaces
RETURN n.id AS id, n.title AS title, n.type AS type, count(*) AS connections
ORDER BY connections DESC, id
LIMIT $most;

// name: recent_changes
MATCH (n:Memory:Document:Source)
WHERE n.live_until > $now AND n.space IN $spaces
RETURN n.id AS id, n.title AS title, n.type AS type, n.updated_at AS updated_at, n.position AS position
ORDER BY updated_at DESC, position DESC
LIMIT $most;

// name: open_tasks
// Those in progress first, and then the oldest.
MATCH (m:Memory)
WHERE m.live_until > $now AND m.space IN $spaces AND lower(m.type) = 'task' AND NOT lower(m.status) IN $closed
RETURN m.id AS id, m.title AS title, m.status AS status, m.position AS position,
       lower(m.status) IN ['in_progress', 'in progress', 'doing'] AS is_begun
ORDER BY is_begun DESC, position;

// name: open_dependencies
// Which tasks wait for which open ones.
MATCH (task:Memory)-[l:LINK]->(needed:Memory)
WHERE l.live AND l.type IN ['depends_on', 'blocked_by'] AND l.space IN $spaces
  AND needed.live_until > $now AND needed.space IN $spaces
  AND lower(needed.type) = 'task' AND NOT lower(needed.status) IN $closed
RETURN task.id AS task, needed.id AS needed, needed.position AS position
ORDER BY position;
