// A section's results, held by column. A row is an index.

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const COMPARISONS = {
  '=': (a, b) => a === b, '<': (a, b) => a < b, '<=': (a, b) => a <= b, '>': (a, b) => a > b, '>=': (a, b) => a >= b,
};

// tight drops the spaces around comparisons, so that `time < 2` is one term.
const tight = text => text.replace(/\s*(!=|[<>=]=?)\s*/g, '$1');

class Table {
  constructor(columns) {
    this.columns = columns;
    this.keyed = new Map(columns.filter(c => c.key).map(c => [c.key, c]));
    this.rows = range(0, this.keyed.get('status').data.length);
    for (const c of columns) {
      c.numeric = c.labels?.every(label => NUMBER.test(label)) ?? true;
      c.text = row => c.data[row] == null ? '' : c.labels ? c.labels[c.data[row]] : formats[c.format](c.data[row]);
    }
    // Where L2 serves the data, the word for that stands in place of a share.
    const share = this.keyed.get('bandwidth_share'), l2 = this.keyed.get('l2');
    if (share) share.otherwise = l2;
    else if (l2) l2.role = 'main';
  }

  // pick returns the columns that exist among those with these keys.
  pick(...keys) { return keys.map(key => this.keyed.get(key)).filter(Boolean); }
  withRole(...roles) { return this.columns.filter(c => roles.includes(c.role)); }
  has(key) { return this.keyed.has(key); }
  value(key, row) { return this.keyed.get(key)?.data[row] ?? null; }
  text(key, row) { return this.keyed.get(key)?.text(row) ?? ''; }

  // varying returns the columns of these roles that differ among these rows.
  varying(rows, ...roles) {
    return this.withRole(...roles).filter(c => rows.some(row => c.data[row] !== c.data[rows[0]]));
  }

  // point spells a row's problem or parameters as --set does.
  point(row, columns) {
    return columns.filter(c => c.data[row] != null).map(c => `${c.name}=${c.text(row)}`).join(' ');
  }

  // matcher turns a filter into a test of a row. Every term must hold: NAME=A,B or NAME<N and the like, or text to find.
  matcher(filter) {
    const terms = tight(filter).match(/("[^"]*"|\S)+/g) ?? [];
    const tests = terms.map(term => {
      const [, name, operator, wanted] = term.match(/^([^!<>="]+)(!=|[<>=]=?)(.*)$/) ?? [];
      const column = name && this.named(name);
      return column ? this.comparing(column, operator, wanted) : this.containing(term.replaceAll('"', '').toLowerCase());
    });
    return row => tests.every(test => test(row));
  }

  named(name) {
    const id = c => c.key ?? c.name;
    return this.columns.find(c => id(c) === name) ?? this.columns.find(c => id(c).toLowerCase() === name.toLowerCase());
  }

  comparing(column, operator, wanted) {
    const values = (wanted.match(/("[^"]*"|[^,])+/g) ?? []).map(value => value.replaceAll('"', ''));
    if (!values.length) return () => true; // still being typed
    const read = text => NUMBER.test(text.replace(/%$/, '')) ? this.amount(column, text) : text.toLowerCase().replaceAll(' ', '_');
    const compare = COMPARISONS[operator] ?? COMPARISONS['='], targets = values.map(read);
    const holds = value => targets.some(target => compare(value, target)) !== (operator === '!=');
    const verdicts = column.labels?.map(label => holds(read(label)));
    return row => column.data[row] == null ? operator === '!=' : verdicts?.[column.data[row]] ?? holds(column.data[row]);
  }

  // amount reads 80% as a share, and as 1.8 where a column shows a ratio that way.
  amount(column, text) {
    return text.endsWith('%') ? parseFloat(text) / 100 + (column.format === 'ratio') : parseFloat(text);
  }

  containing(text) {
    const found = this.columns.filter(c => c.labels)
      .map(c => [c.data, c.labels.map(label => tight(label).toLowerCase().includes(text))])
      .filter(([, verdicts]) => verdicts.includes(true));
    return row => found.some(([data, verdicts]) => verdicts[data[row]]);
  }
}

const rowsOf = problem => range(problem.first, problem.count);

// rankedRows lists those of a problem that could win, fastest first.
function rankedRows(table, problem) {
  const rows = rowsOf(problem).filter(row => table.value('rank', row)), ranked = rows.slice();
  for (const row of rows) ranked[table.value('rank', row) - 1] = row;
  return ranked;
}

// sorted keeps the order of equals, and puts empty cells last either way.
function sorted(rows, {data}, descending) {
  const sign = descending ? -1 : 1;
  return rows.filter(row => data[row] != null).sort((a, b) => sign * (data[a] - data[b])).concat(rows.filter(row => data[row] == null));
}

// term is the filter for one value of a column.
function term(column, label) {
  return `${column.key ?? column.name}=${/[\s,]/.test(label) ? `"${label}"` : label}`;
}
