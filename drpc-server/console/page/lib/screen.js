// Keeps one view drawn and up to date.
import { failure, loading, staleNotice } from "../parts/notices.js";
import { h } from "./dom.js";

const REFRESH_MS = 2000;
let screens = 0;

// A view is made by `make(screen, ...names)`. It has a `title` and `draw(data)`, and may have `load()`, which gives that
// data every two seconds or, with `costly`, only when asked to.
export class Screen {
  #key = ++screens;
  #view;
  #show;
  #data;
  #error = null;
  #timer;
  #loads = 0;
  #stopped = new AbortController();

  constructor(make, names, show) {
    this.#show = show;
    this.#view = make(this, ...names);
    document.title = `${this.#view.title} · drpc`;
    for (const event of ["visibilitychange", "changed"]) {
      const refresh = () => !document.hidden && !this.#view.costly && this.reload();
      document.addEventListener(event, refresh, { signal: this.signal });
    }
    this.redraw();
    this.reload();
  }

  // Aborted once the view is left.
  get signal() {
    return this.#stopped.signal;
  }

  stop() {
    this.#stopped.abort();
    clearTimeout(this.#timer);
  }

  redraw() {
    if (this.signal.aborted) return;
    const [error, waiting] = [this.#error, this.#view.load && this.#data === undefined];
    let content;
    if (error && (waiting || error.status === 404)) content = failure(error, () => this.reload());
    else content = waiting ? loading() : this.#view.draw(this.#data);
    const stale = error && !waiting && error.status !== 404;
    this.#show(h("main", { key: this.#key, class: stale && "stale" }, stale && staleNotice(error), content));
  }

  async reload() {
    if (!this.#view.load) return;
    clearTimeout(this.#timer);
    const load = ++this.#loads;
    const outcome = await this.#view.load().then((data) => ({ data }), (error) => ({ error }));
    if (load !== this.#loads || this.signal.aborted) return;
    this.#data = outcome.data ?? this.#data;
    this.#error = outcome.error ?? null;
    if (!this.#view.costly) this.#timer = setTimeout(() => document.hidden || this.reload(), REFRESH_MS);
    this.redraw();
  }
}

// Tells the view that is showing that the server has been changed.
export function announceChange() {
  document.dispatchEvent(new Event("changed"));
}
