// Applies the journal's tail to a working copy.

// name: insert_node
// vary: Memory
CREATE (:Memory {
    id: $id, title: $title, text: $text, size: $size, type: $type, status: $status, tags: $tags, session: $session,
    importance: $importance, layer: $layer, is_topic: $is_topic, header: $header, topic: $topic, epoch: $epoch,
    standing: $standing, provenance: $provenance, path: $path, origin: $origin, digest: $digest,
    front_matter: $front_matter, lookalikes: $lookalikes,
    retired_by: $retired_by, extra: $extra, project: $project, author: $author, space: $space, state: $state,
    live_until: $live_until, created_at: $created_at, updated_at: $updated_at, version: $version, position: $position
});

// name: set_node_column
// One column at a time: each changed cell holds memory until the copy is replaced.
// vary: Memory, text
MATCH (n:Memory {id: $id}) SET n.text = $value;

// name: insert_about
MATCH (m:Memory {id: $source}), (e:Entity {id: $target})
CREATE (m)-[:ABOUT {space: $space, live: true}]->(e);

// name: retire_about
MATCH (m:Memory {id: $source})-[a:ABOUT]->(e:Entity)
WHERE e.id = $target AND a.live
SET a.live = false;

// name: insert_link
// vary: Memory, Entity
MATCH (a:Memory {id: $source}), (b:Entity {id: $target})
CREATE (a)-[:LINK {
    id: $id, source_id: $source_id, target_id: $target_id, type: $type, wanted: $wanted, space: $space, live: $live,
    position: $position
}]->(b);

// name: set_link_column
// vary: Memory, Entity, live
MATCH (a:Memory {id: $source})-[l:LINK]->(b:Entity)
WHERE l.id = $id
SET l.live = $value;
