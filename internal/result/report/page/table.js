// A section's results, held by column. A row is an index.

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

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
