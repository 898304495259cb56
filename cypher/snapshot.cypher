// Bulk-loads a snapshot from CSV files in the working directory, and checks it.
// Kùzu reads an empty string as NULL unless another spelling is given, so `no_value` becomes a random word.

// name: load_nodes
// vary: Memory, no_value
COPY Memory FROM 'Memory.csv'
    (header = false, parallel = false, auto_detect = false, escape = '"', null_strings = ['no_value']);

// name: load_edges
// vary: LINK, Memory, Entity, no_value
COPY LINK FROM 'LINK-Memory-Entity.csv'
    (from = 'Memory', to = 'Entity',
     header = false, parallel = false, auto_detect = false, escape = '"', null_strings = ['no_value']);

// name: count_stored_nodes
MATCH (n) RETURN count(*) AS count;

// name: count_stored_edges
MATCH ()-[e]->() RETURN count(*) AS count;
