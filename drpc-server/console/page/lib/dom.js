// Describes a page as plain objects, and changes the document to match, so that a refresh keeps focus, selection and
// whatever is being typed. A string only ever becomes a text node or an attribute's value.

const SVG = "http://www.w3.org/2000/svg";
const shown = new WeakMap();

class Tag {
  constructor(name, props, children) {
    Object.assign(this, { name, props, children });
  }
}

// h("a.button", {href}, child...), where the props may be left out. A child is a tag, a string, a number, an array of
// children, or else false or null, which hold a place. An element is made anew when its `key` changes.
export function h(selector, ...rest) {
  const [name, ...classes] = selector.split(".");
  const props = rest[0]?.constructor === Object ? rest.shift() : {};
  const all = [...classes, props.class].filter(Boolean).join(" ");
  return new Tag(name, { ...props, class: all || null }, rest);
}

export function render(parent, ...children) {
  const wanted = children.flat(Infinity);
  wanted.forEach((child, index) => {
    const old = parent.childNodes[index];
    const node = child instanceof Tag ? element(child, old, parent) : text(child, old);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function text(child, old) {
  const data = child === false ? "" : String(child ?? "");
  if (!(old instanceof Text)) return new Text(data);
  if (old.data !== data) old.data = data;
  return old;
}

function element(tag, old, parent) {
  const before = shown.get(old);
  const kept = before?.name === tag.name && before.props.key === tag.props.key;
  const inPicture = tag.name === "svg" || parent.namespaceURI === SVG;
  const node = kept ? old : inPicture ? document.createElementNS(SVG, tag.name) : document.createElement(tag.name);
  const props = kept ? before.props : {};
  for (const name of Object.keys({ ...props, ...tag.props })) {
    if (name !== "key" && props[name] !== tag.props[name]) set(node, name, tag.props[name]);
  }
  shown.set(node, tag);
  render(node, tag.children);
  return node;
}

function set(node, name, value) {
  if (name.startsWith("on")) node[name] = value ?? null;
  else if (name === "style") node.style.cssText = value ?? ""; // The page's policy refuses the attribute.
  else if (value === false || value == null) node.removeAttribute(name);
  else node.setAttribute(name, value === true ? "" : value);
}
