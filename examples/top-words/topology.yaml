# The most frequent words of a text, in any script.
#   drpc run examples/top-words/topology.yaml top-words --args-file LICENSE --set n=10 --format table
name: top-words
arguments: {n: 3}
functions:
  top-words:
    # "The café, the cat; THE Café! A dog." gives [["the",3],["café",2],["a",1]]
    # "" gives []
    - map: {in: args, fn: words, out: word}
    - map: {in: word, fn: lower, out: word}
    - group_by: word
    - aggregate: {fn: count, out: count}
    - sort: {by: word}  # first_n is stable, so this settles ties
    - first_n: {n: "${n}", by: count, descending: true}
