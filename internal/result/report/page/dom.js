// Elements, and the controls that every kind of report uses. Strings only ever become text nodes.

// h('td.number', {title: 'x'}, children...) makes an element. Children may be nested lists, and false or null.
function h(selector, ...children) {
  return dress(selector, children, tag => document.createElement(tag));
}

function svg(selector, ...children) {
  return dress(selector, children, tag => document.createElementNS('http://www.w3.org/2000/svg', tag));
}

function dress(selector, children, create) {
  const [tag, ...classes] = selector.split('.');
  const element = create(tag);
  element.classList.add(...classes.filter(Boolean));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith('on')) element[name] = value;
      else if (name.startsWith('--')) element.style.setProperty(name, value);
      else if (value != null) element.setAttribute(name, value);
    }
  }
  return fill(element, children);
}

// fill replaces an element's children.
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function panel(id, title, caption, controls, ...body) {
  return h('section.panel', {id, 'aria-label': title},
    h('header', h('div', h('h2', title), caption && h('p.caption', caption)), controls && h('div.controls', controls)),
    body);
}

// tiles shows the headline figures, each as [name, value, unit, remark].
function tiles(...all) {
  return h('dl.tiles', all.filter(Boolean).map(([name, value, unit, remark]) =>
    h('div', h('dt', name), h('dd.value', value, unit && h('small', ' ' + unit)), remark && h('dd.remark', remark))));
}

// toggle is a row of buttons of which one is down. With one option there is nothing to choose.
function toggle(label, names, chosen, choose) {
  const buttons = names.map((name, i) => h('button', {type: 'button', 'aria-pressed': i === chosen, onclick() {
    buttons.forEach((button, j) => button.setAttribute('aria-pressed', i === j));
    choose(i);
  }}, name));
  return names.length > 1 && h('div.toggle', {role: 'group', 'aria-label': label}, buttons);
}

function menu(label, names, chosen, choose) {
  const select = h('select', {'aria-label': label, onchange: () => choose(select.selectedIndex)}, names.map(name => h('option', name)));
  select.selectedIndex = chosen;
  return names.length > 1 && select;
}

const bar = share => h('span.bar', {'--share': Math.max(0, Math.min(1, share))});

const statusBadge = status => h('span.status', {'data-status': status}, status.replace('_', ' '));

// fewFirst shows the first few of many items, and more on demand.
function fewFirst(element, items, few, draw) {
  const add = (from, to) => {
    element.append(...items.slice(from, to).map(draw));
    if (to >= items.length) return;
    const more = h('button.link.more', {type: 'button', onclick() {
      more.remove();
      add(to, to + 200);
    }}, `${count(items.length - to)} more`);
    element.append(more);
  };
  add(0, items.length > few + 1 ? few : items.length);
  return element;
}
