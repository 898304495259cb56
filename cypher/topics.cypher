// Topics, and the memories about them, which are their entries.

// name: all_topics
MATCH (t:Entity)
WHERE t.is_topic AND t.live_until > $now AND t.space IN $spaces
RETURN t.id AS id, t.title AS name, t.text AS description, t.tags AS keywords, t.header AS header,
       t.space AS space;

// name: entry_tallies
// Reading the names from the entries takes half as long as joining the topics.
MATCH (m:Memory)
WHERE m.epoch IS NOT NULL AND m.live_until > $now AND m.space IN $spaces
RETURN m.topic AS topics, m.provenance AS provenance, count(*) AS count, max(m.epoch) AS latest;

// name: entries_of
// In the order of writing.
MATCH (t:Entity {id: $id})<-[a:ABOUT]-(m:Memory)
WITH a, m
WHERE a.live AND m.live_until > $now AND m.space IN $spaces
RETURN m.id AS id, m.epoch AS epoch, m.position AS position
ORDER BY position;

// name: all_entries
MATCH (m:Memory)
WHERE m.epoch IS NOT NULL AND m.live_until > $now AND m.space IN $spaces
RETURN m.id AS id, split_part(m.topic, ' ', 1) AS topic, m.epoch AS epoch, m.standing AS status,
       m.tags AS tags, left(m.text, 80) AS start, m.text CONTAINS '[[' AS has_links
ORDER BY topic, epoch;

// name: filed_tasks
// Oldest first.
MATCH (m:Memory)
WHERE m.epoch IS NOT NULL AND lower(m.type) = 'task' AND m.live_until > $now AND m.space IN $spaces
RETURN m.id AS id, m.topic AS topics, m.epoch AS epoch, m.standing AS status
ORDER BY epoch, topics;

// name: dependencies_of
// Those that were made as links, and not spelt out in the task's text.
MATCH (m:Memory {id: $id})-[l:LINK]->(needed:Memory)
WITH l, needed
WHERE l.live AND l.wanted = '' AND l.type IN ['depends_on', 'blocked_by'] AND l.space IN $spaces
  AND needed.live_until > $now AND needed.space IN $spaces
RETURN needed.id AS id, l.position AS position
ORDER BY position;

// name: misplaced_entries
// Their status says archived, but they were not moved.
MATCH (m:Memory)
WHERE m.status = 'archived' AND m.epoch IS NOT NULL AND NOT m.topic ENDS WITH '.archive'
  AND m.live_until > $now AND m.space IN $spaces
RETURN split_part(m.topic, ' ', 1) AS topic, m.epoch AS epoch
ORDER BY topic, epoch;

// name: links_of_entries
// Those that their texts spell out.
MATCH (m:Memory)-[l:LINK]->()
WHERE l.live AND l.wanted <> '' AND m.epoch IS NOT NULL AND m.live_until > $now AND m.space IN $spaces
RETURN m.id AS id;

// name: broken_links_of_entries
MATCH (m:Memory)-[l:LINK]->(far:Memory:Entity)
WHERE far.live_until <= $now AND l.live AND l.wanted <> ''
  AND m.epoch IS NOT NULL AND m.live_until > $now AND m.space IN $spaces
RETURN split_part(m.topic, ' ', 1) AS topic, m.epoch AS epoch, l.wanted AS wanted
ORDER BY topic, epoch, wanted;

// name: topics_linked_from
// By its header or its description.
MATCH (t:Entity {id: $id})-[l:LINK]->(far:Entity)
WITH l, far
WHERE l.live AND l.space IN $spaces AND far.is_topic AND far.live_until > $now AND far.space IN $spaces
RETURN far.title AS name;

// name: targets_of_entry
MATCH (m:Memory {id: $id})-[l:LINK]->(far:Memory:Entity)
WITH l, far
WHERE l.live AND l.space IN $spaces AND far.live_until > $now AND far.space IN $spaces
  AND (far.is_topic OR far.epoch IS NOT NULL)
RETURN far.id AS id, l.id AS link, l.position AS position
ORDER BY position;
