// A sortable table that draws only the rows in view, so that its size costs nothing.

const ROW_HEIGHT = 32; // as --row in the style sheet
const TALLEST = 8e6; // browsers cut off elements not much taller

class Grid {
  // choose is told of the row that a click or an arrow key lands on.
  constructor(label, columns, visible, choose) {
    Object.assign(this, {columns, visible, choose, given: [], rows: [], first: 0, chosen: null, order: null});
    this.headings = columns.map(c => h('th', {scope: 'col', class: this.align(c), '--width': this.width(c)},
      h('button', {type: 'button', title: 'Sort by ' + (c.key ?? c.name), onclick: () => this.sortBy(c)}, c.name)));
    this.body = h('tbody');
    this.table = h('table', h('thead', h('tr', this.headings)), this.body);
    this.track = h('div.track', this.table);
    this.element = h('div.grid', {tabindex: 0, role: 'group', 'aria-label': label, onscroll: () => this.scrolled(), onkeydown: e => this.press(e)}, this.track);
  }

  align(c) { return (c.numeric ? 'number ' : '') + c.role; }

  // width is in characters, and holds whichever rows are in view.
  width(c) {
    const longest = c.labels ? most(c.labels, label => label.length) : formats[c.format](most(c.data, x => x ?? 0) ?? 0);
    const extra = {share: 7, figure: 1, rough: 3, ratio: 2, bytes: 2}[c.format] ?? (c.key === 'status' || c.key === 'standing' ? 2 : 0);
    return Math.min(48, longest.length + extra);
  }

  show(rows) {
    this.given = rows;
    this.rows = this.order ? sorted(rows, this.order.column, this.order.descending) : rows;
    this.element.style.setProperty('--rows', Math.min(this.visible, rows.length));
    this.track.style.height = Math.min(TALLEST, (rows.length + 1) * ROW_HEIGHT) + 'px';
    this.table.setAttribute('aria-rowcount', rows.length + 1);
    this.element.scrollTop = this.first = 0;
    this.draw();
    return this;
  }

  // sortBy goes up, then down, then back to the first order.
  sortBy(column) {
    const again = this.order?.column === column;
    this.order = again && this.order.descending ? null : {column, descending: again};
    this.headings.forEach((heading, i) => {
      if (this.order?.column === this.columns[i]) heading.setAttribute('aria-sort', again ? 'descending' : 'ascending');
      else heading.removeAttribute('aria-sort');
    });
    this.show(this.given);
  }

  get last() { return Math.max(0, this.rows.length - this.visible); }
  get travel() { return this.element.scrollHeight - this.element.clientHeight; }

  scrolled() {
    const first = Math.max(0, Math.min(this.last, Math.round(this.element.scrollTop / this.travel * this.last) || 0));
    if (first !== this.first) {
      this.first = first;
      this.draw();
    }
  }

  press(event) {
    const step = {ArrowDown: 1, ArrowUp: -1, PageDown: this.visible, PageUp: -this.visible, End: Infinity, Home: -Infinity}[event.key];
    if (!step || !this.rows.length) return;
    event.preventDefault();
    const now = this.rows.indexOf(this.chosen);
    const at = Math.max(0, Math.min(this.rows.length - 1, (now < 0 ? this.first - 1 : now) + step));
    this.first = Math.min(at, Math.max(this.first, at - this.visible + 1));
    this.element.scrollTop = this.first / this.last * this.travel || 0;
    this.pick(this.rows[at]);
  }

  pick(row) {
    this.mark(row);
    this.choose(row);
  }

  mark(row) {
    this.chosen = row;
    this.draw();
  }

  draw() {
    fill(this.body, this.rows.slice(this.first, this.first + this.visible).map((row, i) =>
      h('tr', {'aria-rowindex': this.first + i + 2, 'aria-current': row === this.chosen || null, onclick: () => this.pick(row)},
        this.columns.map(c => h('td', {class: this.align(c)}, cell(c, row))))));
  }
}

function cell(column, row) {
  const text = column.text(row);
  if (!text) return column.otherwise && h('span.quiet', column.otherwise.text(row));
  if (column.key === 'status') return statusBadge(text);
  if (column.key === 'standing') return h('span.standing', {'data-standing': text}, text);
  if (column.format === 'share') return [bar(column.data[row]), h('span.share', text)];
  if (column.format === 'ratio' && column.data[row] === 1) return '';
  return text.length > 40 ? h('span.long', text.slice(0, 200)) : text;
}
