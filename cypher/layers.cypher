// Memories that have a layer.

// name: memories_in_layers
// Oldest first. The caller reads by key what it needs of them.
MATCH (m:Memory)
WHERE m.live_until > $now AND m.space IN $spaces AND m.layer IN $layers
RETURN m.id AS id, m.created_at AS created_at, m.position AS position
ORDER BY created_at, position;

// name: count_layers
MATCH (m:Memory)
WHERE m.live_until > $now AND m.space IN $spaces AND m.layer <> ''
RETURN m.project AS project, m.layer AS layer, count(*) AS count, sum(m.size) AS characters
ORDER BY project;

// name: extras_of_layered
// `$field` is a piece of JSON.
MATCH (m:Memory)
WHERE m.live_until > $now AND m.space IN $spaces AND m.layer <> '' AND m.extra CONTAINS $field
RETURN m.extra AS extra;
