// Charts in SVG, drawn again when their width changes.
//
// A layer has points, each {x, y}, and a type: 'line', 'steps', 'dots', 'cloud' (small dots), 'rug' (x only), 'rule'
// (a line that spans the chart if it has one point). It may have a class, tip(point) for lines of text,
// and a label: at its end unless labelAt is 'start', and above it unless below is set.

const PLOT = {left: 56, right: 14, top: 26, bottom: 42};

function chart({label, x, y, height = 320, layers, choose}) {
  const fits = (value, options) => Number.isFinite(value) && (!options.log || value > 0);
  layers = layers.filter(Boolean).map(layer => ({...layer,
    points: layer.points.filter(p => (layer.type === 'rule' && p.x == null || fits(p.x, x)) && (layer.type === 'rug' || fits(p.y, y)))}));
  const values = side => layers.flatMap(layer => layer.points.map(p => p[side])).filter(value => value != null);
  const xs = values('x'), ys = values('y');
  const tip = h('div.tip', {role: 'status'}), ring = svg('circle.ring', {r: 7});
  const element = h('div.chart', {tabindex: 0, role: 'group', 'aria-label': label + '. Arrow keys step through its points.', '--height': height + 'px'});
  let targets = [], current = null, drawnWidth = 0;

  function draw(width) {
    const right = width - PLOT.right, bottom = height - PLOT.bottom;
    const across = axis(x, xs, PLOT.left, right, x.names ? 110 : x.marks ? 80 : 60), up = axis(y, ys, bottom, PLOT.top, 38);
    targets = [];
    const marks = layers.map(layer => {
      const spots = placed(layer, across, up, {right, bottom});
      if (layer.tip) targets = targets.concat(spots);
      const end = layer.labelAt === 'start' ? spots[0] : spots.at(-1);
      return end && svg('g', {class: `${layer.type} ${layer.class ?? ''}`},
        svg('path', {d: outline(layer.type, spots)}),
        layer.label && (layer.type !== 'rule' || end.x - spots[0].x > 6 * layer.label.length) && labelOf(layer, spots, end));
    });
    fill(element, tip, svg('svg', {width, height, 'aria-hidden': true},
      up.ticks.map(({at, text}) => [svg('line.level', {x1: PLOT.left, x2: right, y1: at, y2: at}),
        svg('text.tick', {x: PLOT.left - 8, y: at + 4, 'text-anchor': 'end'}, text)]),
      svg('line.base', {x1: PLOT.left, x2: right, y1: bottom, y2: bottom}),
      across.ticks.map(({at, text}) => [svg('line.base', {x1: at, x2: at, y1: bottom, y2: bottom + 4}),
        svg('text.tick', {x: at, y: bottom + 18, 'text-anchor': 'middle'}, text)]),
      svg('text.title', {x: 0, y: 12}, y.title),
      svg('text.title', {x: (PLOT.left + right) / 2, y: height - 4, 'text-anchor': 'middle'}, x.title),
      marks, ring));
    point(null);
  }

  function point(target) {
    element.classList.toggle('pointing', Boolean(current = target));
    if (!target) return;
    const [first, ...rest] = target.layer.tip(target.point).filter(Boolean);
    fill(tip, h('b', first), rest.map(line => h('div', line)));
    ring.setAttribute('cx', target.x);
    ring.setAttribute('cy', target.y);
    tip.style.left = Math.max(0, Math.min(drawnWidth - tip.offsetWidth, target.x - tip.offsetWidth / 2)) + 'px';
    tip.style.top = (target.y > tip.offsetHeight + 14 ? target.y - tip.offsetHeight - 14 : target.y + 14) + 'px';
  }

  element.onpointermove = element.onpointerdown = event => {
    const box = element.getBoundingClientRect();
    // The main marks are the easier to hit.
    const distance = t => Math.hypot(t.x - event.clientX + box.left, t.y - event.clientY + box.top) - (t.layer.type === 'dots' ? 6 : 0);
    const nearest = most(targets, t => -distance(t));
    point(nearest && distance(nearest) < 40 ? nearest : null);
  };
  element.onpointerleave = event => event.pointerType === 'mouse' && point(null);
  element.onblur = () => point(null);
  element.onclick = () => current && choose?.(current.point);
  element.onkeydown = event => {
    const step = {ArrowRight: 1, ArrowLeft: -1}[event.key], main = targets.filter(t => t.layer.type === 'dots');
    if (step && main.length) {
      event.preventDefault();
      point(main.at((Math.max(main.indexOf(current), -(step > 0)) + step) % main.length));
    } else if (event.key === 'Enter') element.onclick();
    else if (event.key === 'Escape') point(null);
  };
  new ResizeObserver(() => {
    if (element.clientWidth && element.clientWidth !== drawnWidth) draw(drawnWidth = element.clientWidth);
  }).observe(element);
  return element;
}

// placed gives a layer's points in pixels, without those that another would hide.
function placed(layer, across, up, {right, bottom}) {
  if (layer.type === 'rule' && layer.points.length === 1) {
    const {x, y} = layer.points[0];
    return (x == null ? [PLOT.left, right] : [across.place(x) - 24, across.place(x) + 24]).map(x => ({x, y: up.place(y)}));
  }
  const grain = layer.type === 'cloud' ? 3 : 1, taken = new Set(), spots = [];
  for (const point of layer.points) {
    const x = across.place(point.x), y = layer.type === 'rug' ? bottom : up.place(point.y);
    const key = Math.round(x / grain) * 4096 + Math.round(y / grain);
    if (!taken.has(key)) spots.push({x, y, point, layer});
    taken.add(key);
  }
  return spots;
}

function outline(type, spots) {
  return spots.map((spot, i) => {
    const x = spot.x.toFixed(1), y = spot.y.toFixed(1);
    if (type === 'cloud') return `M${x} ${y}h0`;
    if (type === 'dots') return `M${x} ${y}m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0`;
    if (type === 'rug') return `M${x} ${y}v-7`;
    return i === 0 ? `M${x} ${y}` : type === 'steps' ? `H${x}V${y}` : `L${x} ${y}`;
  }).join('');
}

// labelOf sets a label by a mark, and along it if it is a line.
function labelOf(layer, spots, end) {
  const [a, b] = layer.labelAt === 'start' ? spots : spots.slice(-2);
  const slope = b && layer.type !== 'dots' ? Math.atan2(b.y - a.y, b.x - a.x) * 180 / Math.PI : 0;
  const anchor = layer.type === 'dots' ? 'middle' : layer.labelAt ?? 'end';
  return svg('text', {transform: `translate(${end.x} ${end.y}) rotate(${slope})`, x: anchor === 'start' ? 10 : 0,
    y: layer.below ? 18 : -6, 'text-anchor': anchor}, layer.label);
}

// legend explains marks, each given as [class, text].
function legend(...entries) {
  return h('ul.legend', entries.filter(Boolean).map(([kind, text]) => h('li', h('i', {class: kind}), text)));
}
