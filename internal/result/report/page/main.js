// The page: a section for each file, drawn when it is opened, and an overview if there are several.

const KINDS = {
  run: {name: 'Run', view: tuningView},
  tune: {name: 'Tuning', view: tuningView},
  compare: {name: 'Comparison', view: comparisonView},
  diagnose: {name: 'Diagnosis', view: diagnosisView},
  memory: {name: 'Moving data', view: memoryView},
};

const sections = JSON.parse(document.getElementById('data').textContent);
const filesOf = ({files}) => files[0] + (files.length > 1 ? ` and ${plural(files.length - 1, 'more shard')}` : '');
const badge = caveat => h('span.caveat', caveat.name);

function sectionPage(section, choices) {
  const table = new Table(section.columns), results = resultsPanel(section, table, choices), {name, view} = KINDS[section.kind];
  return h('article.stack',
    h('header.heading', h('p.eyebrow', name), h('h1', section.title),
      h('p.facts', [section.device, section.cards > 1 && plural(section.cards, 'card'), section.compiler,
        section.spec !== section.title && section.spec, filesOf(section) !== section.title && filesOf(section)].map(fact => fact && h('span', fact)))),
    (section.caveats || section.notes) && h('ul.notes',
      section.caveats?.map(caveat => h('li', badge(caveat), caveat.meaning)),
      section.notes?.map(note => h('li', h('span.caveat.plain', 'note'), note))),
    view(section, table, choices, results.filter), failuresPanel(table, results.filter), results.element);
}

function overviewPage() {
  const cards = sections.map((section, i) => {
    const sum = key => section.problems.reduce((total, p) => total + p[key], 0), failed = sum('failed');
    return h('a.panel.card', {href: address.link(i + 1)}, h('p.eyebrow', KINDS[section.kind].name), h('h2', section.title),
      h('p.caption', section.device, h('br'), filesOf(section)),
      h('p', `${plural(sum('count'), 'result')}, ${plural(section.problems.length, 'problem')}`, failed > 0 && `; ${count(failed)} did not pass`),
      h('p', section.caveats?.map(badge)));
  });
  return h('article.stack', h('header.heading', h('p.eyebrow', 'Overview'), h('h1', plural(sections.length, 'set') + ' of results'),
    h('p.facts', 'Each stands alone: times from different files are not ranked together.')), h('div.cards', cards));
}

// A tab has its file's name, with the folder if another has that name too.
function tabName(section) {
  const name = s => s.files[0].split('/').at(-1);
  return sections.some(other => other !== section && name(other) === name(section)) ? section.files[0] : name(section);
}

const tabs = sections.length > 1 ? ['Overview', ...sections.map(tabName)].map((name, i) => h('a', {title: name}, name)) : [];
fill(document.getElementById('files'), tabs);

const linkTabs = () => tabs.forEach((tab, i) => tab.setAttribute('href', address.link(i)));
const address = new Address(linkTabs);

function openTab() {
  address.read();
  linkTabs();
  const number = sections[address.tab - 1] ? address.tab : tabs.length ? 0 : 1;
  tabs.forEach((tab, i) => tab.setAttribute('aria-current', i === number && 'page'));
  fill(document.querySelector('main'), number ? sectionPage(sections[number - 1], address.choicesOf(number)) : overviewPage());
  tabs[number]?.scrollIntoView();
  scrollTo(0, 0);
}
addEventListener('hashchange', openTab);
openTab();

document.getElementById('theme').onclick = () => {
  const {style} = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = dark ? 'light' : 'dark';
};
