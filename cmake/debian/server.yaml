# The settings of drpc.service. The keys are the flags that `drpc-server --help` lists.

# Whoever can reach a port can call every function. Before you listen on another address, set up TLS and an access
# file: see /usr/share/drpc/docs/security.md.
host: 127.0.0.1

# Topology files to serve from the start. The user drpc must be able to read them.
# deploy: [/usr/share/drpc/examples/word-count/topology.yaml]
