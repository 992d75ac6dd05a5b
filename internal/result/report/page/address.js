// @ts-check
// The page's address holds the open tab and every tab's choices, as in #2?problem1=n%3D64&filter2=ok.

/** One tab's choices. @typedef {{get(name: string): string, set(name: string, value: string): void}} Choices */

const WRITE_INTERVAL = 110; // ms; browsers refuse more than 100 changes of the address in 10 s

/* exported Address */
class Address {
  tab = 0;
  #choices = new URLSearchParams();
  #lastWrite = -Infinity;
  #timer = 0;
  #changed;

  /** @param {() => void} changed is called after each choice. */
  constructor(changed) { this.#changed = changed; }

  read() {
    clearTimeout(this.#timer);
    const [tab, query] = location.hash.slice(1).split(/\?(.*)/s);
    this.tab = Number(tab);
    this.#choices = new URLSearchParams(query);
  }

  /** @param {number} tab @returns {string} */
  link(tab) { return `#${tab}${this.#choices.size ? '?' : ''}${this.#choices}`; }

  /** @param {number} tab @returns {Choices} */
  choicesOf(tab) {
    return {
      get: name => this.#choices.get(name + tab) ?? '',
      set: (name, value) => {
        if (value) this.#choices.set(name + tab, value);
        else this.#choices.delete(name + tab);
        this.#changed();
        clearTimeout(this.#timer);
        this.#write(tab);
      },
    };
  }

  /** A choice adds no step to the browser's history. @param {number} tab */
  #write(tab) {
    const wait = this.#lastWrite + WRITE_INTERVAL - performance.now();
    if (wait > 0) {
      this.#timer = setTimeout(() => this.#write(tab), wait);
      return;
    }
    this.#lastWrite = performance.now();
    history.replaceState(null, '', this.link(tab));
  }
}
