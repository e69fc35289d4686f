# The reach of a URL is the number of distinct followers of everyone who posted it.
#   drpc run examples/reach/topology.yaml reach example.com/news
name: reach
states:
  posters:
    load:
      source:
        type: fixed
        fields: [url, posters]
        batches:
          - - [example.com/news, [ada, ben, cho]]
            - [example.com/blog, [cho, dev]]
  followers:
    load:
      source:
        type: fixed
        fields: [user, followers]
        batches:
          - - [ada, [ben, eve, fay]]
            - [ben, [ada, eve, gus]]
            - [cho, [eve, fay]]
functions:
  reach:
    # "example.com/news" gives [[5]]
    # "example.com/blog" gives [[2]]
    # "example.com/unknown" gives [[0]]
    - state_query: {state: posters, in: args, out: posters}
    - map: {in: posters, fn: explode, out: poster}
    - state_query: {state: followers, in: poster, out: followers}
    - map: {in: followers, fn: explode, out: follower}
    - aggregate: {in: follower, fn: count_distinct, out: reach}
