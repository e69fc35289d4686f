# The 100 most frequent words of a book, as a table. The book is any text file, or many, or - for standard input.
#   drpc run examples/book/topology.yaml --job word-count --set book=LICENSE
name: book
arguments: {book: , top: 100}
jobs:
  word-count:
    source: {type: file, path: "${book}", format: lines}
    steps:
      - map: {in: line, fn: lower, out: line}
      - map: {in: line, fn: words, out: word}
      - group_by: word
      - aggregate: {fn: count, out: count}
      - sort: {by: word}  # first_n is stable, so this settles ties
      - first_n: {n: "${top}", by: count, descending: true}
      - sink: {type: stdout, format: table}
