// Lays a graph out from top to bottom. An edge that passes a layer gets a narrow place of its own there, so that it
// never runs behind a node.

const PASSAGE = 0.16;

// `inputs[i]` lists the nodes that feed node i, all before it. Gives the `width`, in nodes; the `depth`, in layers;
// each node's {x, layer}, where x is its middle; and each edge's {from, points}.
export function layOut(inputs) {
  const nodes = [];
  for (const feeders of inputs) {
    nodes.push({ width: 1, layer: Math.max(-1, ...feeders.map((from) => nodes[from].layer)) + 1, above: [], below: [] });
  }
  // Each node moves down to just above its first reader.
  for (let node = nodes.length - 1; node >= 0; node--) {
    const readers = nodes.filter((_, other) => inputs[other].includes(node));
    if (readers.length) nodes[node].layer = Math.min(...readers.map((reader) => reader.layer)) - 1;
  }

  const places = [...nodes];
  const edges = inputs.flatMap((feeders, to) =>
    feeders.map((from) => {
      const points = [nodes[from]];
      for (let layer = nodes[from].layer + 1; layer < nodes[to].layer; layer++) {
        places.push({ width: PASSAGE, layer, above: [], below: [] });
        points.push(places.at(-1));
      }
      points.push(nodes[to]);
      points.slice(1).forEach((point, index) => {
        point.above.push(points[index]);
        points[index].below.push(point);
      });
      return { from, points };
    }),
  );

  const depth = Math.max(...nodes.map((node) => node.layer)) + 1;
  const layers = Array.from({ length: depth }, (_, layer) => places.filter((place) => place.layer === layer));
  const widthOf = (layer) => layer.reduce((total, place) => total + place.width, 0);
  const width = Math.max(...layers.map(widthOf));
  const spread = (layer) => {
    let left = (width - widthOf(layer)) / 2;
    for (const place of layer) place.x = (left += place.width) - place.width / 2;
  };
  // Sorting by the mean place of neighbours, down, up and down again, undoes most crossings.
  layers.forEach(spread);
  for (const [side, sweep] of [["above", layers], ["below", layers.toReversed()], ["above", layers]]) {
    const pull = (place) => place[side].reduce((total, other) => total + other.x, 0) / place[side].length || place.x;
    for (const layer of sweep) spread(layer.sort((a, b) => pull(a) - pull(b)));
  }
  return { width, depth, nodes, edges };
}
