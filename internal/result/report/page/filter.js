// @ts-check
// The filter of the table of all results. It reads names and figures as the page prints them.

/** @typedef {{key?: string, name: string, format?: string, labels?: string[], numeric: boolean, data: (number | null)[], text(row: number): string}} Column */
/** @typedef {(row: number) => boolean} RowTest */
/** @typedef {Record<string, number>} Units The multiple of a column's own unit that each spelling stands for. */

const OPERATOR = /^\s*(!=|[<>=]=?|[≤≥≠])\s*/;
const DIGITS = /^±?([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:\*\*(\d+))?/i;
const THOUSANDS = /^[-+]?[1-9]\d{0,2}(,\d{3}(?!\d))+/;
const END_OF_VALUE = /^(?=[\s,]|$)/;

/** @type {Record<string, string>} */
const OPERATOR_SPELLINGS = {'==': '=', '≤': '<=', '≥': '>=', '≠': '!='};
/** @type {Units} */
const MULTIPLES = {k: 1e3, K: 1e3, M: 1e6, G: 1e9, T: 1e12, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40};

class UnreadableFilter extends Error {}

/** unitsOf has its spellings in lower case. @param {Column} column @returns {Units} */
function unitsOf({name, format, key}) {
  if (!key) return {};
  if (format === 'bytes') return {b: 1, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30, tib: 2 ** 40, kb: 1e3, mb: 1e6, gb: 1e9};
  if (format === 'ratio') return {'%': 0.01, '×': 1, x: 1};
  if (format === 'share' || format === 'percent') return {'%': 0.01};
  if (name.endsWith('µs')) return {'µs': 1, 'μs': 1, us: 1, ns: 1e-3, ms: 1e3, s: 1e6};
  if (name.endsWith('GB/s')) return {'mb/s': 1e-3, 'gb/s': 1, 'tb/s': 1e3};
  if (name.endsWith('GFLOP/s')) return {'gflop/s': 1, gflops: 1, 'tflop/s': 1e3, tflops: 1e3};
  return {};
}

/** amountAt reads a number, and its unit if the column has that one.
 * @param {Column} column @param {string} text @returns {{value: number, rest: string, hasUnit: boolean} | null} */
function amountAt(column, text) {
  const [digits, base, power = 1] = text.match(DIGITS) ?? [];
  if (!digits) return null;
  const value = Number(base) ** Number(power), after = text.slice(digits.length);
  const [spaced = '', word = ''] = after.match(/^\s*([^\s,]+)/) ?? [], rest = after.slice(spaced.length);
  const units = unitsOf(column), unit = word.toLowerCase();
  if (Object.hasOwn(units, unit) && !OPERATOR.test(rest)) {
    // A ratio is printed as +5%, which is 1.05.
    return {value: value * units[unit] + Number(unit === '%' && column.format === 'ratio'), rest, hasUnit: true};
  }
  if (spaced === word && Object.hasOwn(MULTIPLES, word)) return {value: value * MULTIPLES[word], rest, hasUnit: false};
  return END_OF_VALUE.test(after) ? {value, rest: after, hasUnit: false} : null;
}

/** @param {string} text @returns {string} */
const folded = text => text.toLowerCase().replaceAll('_', ' ');

/** joinThousands drops the commas of the number that a text begins with. @param {string} text @returns {string} */
const joinThousands = text => text.replace(THOUSANDS, digits => digits.replaceAll(',', ''));

/** tight drops the spaces around comparisons. @param {string} text @returns {string} */
const tight = text => text.replace(/\s*(!=|[<>=]=?)\s*/g, '$1');

/** @param {number} a @param {number} b @returns {boolean} */
const same = (a, b) => Math.abs(a - b) <= 1e-14 * Math.abs(b);

/** @param {Column} column @param {(label: string) => boolean} holds @returns {RowTest} */
function byLabel({labels = [], data}, holds) {
  const verdicts = labels.map(holds);
  return row => verdicts[data[row] ?? -1] ?? false;
}

/** @param {Column} column @param {(x: number) => boolean} holds @returns {RowTest} */
function byNumber(column, holds) {
  if (column.labels) return byLabel(column, label => NUMBER.test(label) && holds(Number(label)));
  return row => holds(column.data[row] ?? NaN);
}

/** equalTo also holds where the page rounds a figure to the one wanted. @param {Column} column @param {number | string} wanted @returns {RowTest} */
function equalTo(column, wanted) {
  if (typeof wanted === 'string') return byLabel(column, label => folded(label) === folded(wanted));
  if (column.labels) return byNumber(column, x => same(x, wanted));
  const exact = byNumber(column, x => same(x, wanted)), near = byNumber(column, x => Math.abs(x - wanted) <= 0.06 * wanted + 0.001);
  return row => exact(row) || near(row) && same(amountAt(column, column.text(row).replaceAll(',', ''))?.value ?? NaN, wanted);
}

/** FilterReader takes terms from the front of its text. */
class FilterReader {
  /** @param {Column[]} columns @param {string} text */
  constructor(columns, text) {
    this.columns = columns;
    this.rest = text;
  }

  /** @returns {RowTest} */
  all() {
    /** @type {RowTest[]} */
    const tests = [];
    for (this.take(/^[\s,\\]*/); this.rest; this.take(/^[\s,\\]*/)) tests.push(this.setting() ?? this.comparison() ?? this.amount() ?? this.words());
    return row => tests.every(test => test(row));
  }

  /** @param {RegExp} pattern @returns {RegExpMatchArray | null} */
  take(pattern) {
    const found = this.rest.match(pattern);
    this.rest = this.rest.slice(found?.[0].length ?? 0);
    return found;
  }

  /** setting reads a --set flag, quoted as for a shell. @returns {RowTest | null} */
  setting() {
    const flag = this.take(/^--set(?:[\s=]+|$)((?:'[^']*'|"[^"]*"|\\.|\S)*)/);
    if (!flag) return null;
    const setting = flag[1].replace(/'([^']*)'|"([^"]*)"|\\(.)/g, '$1$2$3'), [name, value] = setting.split(/=(.*)/s);
    const column = this.columns.find(c => !c.key && c.name === name && c.labels?.includes(value));
    return column ? byLabel(column, label => label === value) : new FilterReader(this.columns, setting).all();
  }

  /** nameAt finds the column whose key or heading comes next, before an operator.
   * @param {string} text @returns {{column: Column, name: string} | undefined} */
  nameAt(text) {
    const found = this.columns.flatMap(column => [column.key ?? column.name, column.name].map(name => ({column, name})))
      .filter(({name}) => folded(text.slice(0, name.length)) === folded(name) && OPERATOR.test(text.slice(name.length)));
    return found.find(({name}) => text.startsWith(name)) ?? found[0];
  }

  /** @returns {RowTest | null} */
  comparison() {
    const named = this.nameAt(this.rest);
    if (!named) return null;
    this.rest = this.rest.slice(named.name.length);
    const {column} = named, spelt = this.take(OPERATOR)?.[1] ?? '', operator = OPERATOR_SPELLINGS[spelt] ?? spelt;
    if (!this.rest) return () => true; // still being typed
    if (operator.endsWith('=') && !/[<>]/.test(operator)) {
      const equal = this.values(column).map(value => equalTo(column, value));
      return row => equal.some(test => test(row)) === (operator === '=');
    }
    const limit = this.limit(column), equal = equalTo(column, limit);
    const beyond = byNumber(column, x => operator.startsWith('<') ? x < limit : x > limit);
    return operator.endsWith('=') ? row => beyond(row) || equal(row) : beyond;
  }

  /** limit reads the one number after < or >. @param {Column} column @returns {number} */
  limit(column) {
    const value = this.value(column, joinThousands(this.rest));
    if (typeof value === 'string') throw new UnreadableFilter(`< and > need a number, and "${value}" is none.`);
    if (/^,\d/.test(this.rest)) throw new UnreadableFilter(`< and > take one number, and a comma in it only before three digits. Write a fraction as 1.5.`);
    return value;
  }

  /** values reads a list, which ends where the next term begins. @param {Column} column @returns {(number | string)[]} */
  values(column) {
    const values = [];
    do values.push(this.value(column, this.withoutSeparators(column)));
    while (this.take(/^\s*,\s*/) && this.rest && !this.nameAt(this.rest) && !/^(--set|[^\s,"!<>=]+\s*[!<>=])/.test(this.rest));
    return values;
  }

  /** withoutSeparators tells n=65,536 from BLOCK=128,256 by the values that the column has. @param {Column} column @returns {string} */
  withoutSeparators(column) {
    const groups = this.rest.match(THOUSANDS)?.[0].split(',') ?? [];
    const occurs = (/** @type {string} */ text) => {
      const equal = equalTo(column, amountAt(column, text)?.value ?? NaN);
      return column.data.some((_, row) => equal(row));
    };
    for (; groups.length > 1; groups.pop()) {
      const typed = groups.join(), joined = groups.join('') + this.rest.slice(typed.length);
      if (!occurs(joined)) continue;
      if (groups.every(group => !group.startsWith('0') && occurs(group))) {
        throw new UnreadableFilter(`${typed} may be one value of ${column.name} or several. Write ${groups.join('')} or ${groups.join(', ')}.`);
      }
      return joined;
    }
    // No value of a list begins with 0, so 1,024 is one number whether or not the column has it.
    return this.rest.replace(/^([1-9]\d{0,2}),(0\d\d)(?!\d)/, '$1$2');
  }

  /** @param {Column} column @param {string} text stands for the rest. @returns {number | string} */
  value(column, text) {
    const labels = column.numeric ? [] : column.labels ?? [];
    const whole = labels.filter(label => folded(text.slice(0, label.length)) === folded(label) && END_OF_VALUE.test(text.slice(label.length)));
    const label = whole.sort((a, b) => b.length - a.length)[0], amount = amountAt(column, text);
    if (label && !NUMBER.test(label)) {
      this.rest = text.slice(label.length);
      return label;
    }
    this.rest = amount?.rest ?? text;
    const foreign = !amount?.hasUnit && amount && this.rest.match(/^\s+([^\s,]{2,})/)?.[1];
    if (foreign && !this.nameAt(this.rest.trim()) && this.columns.some(c => Object.hasOwn(unitsOf(c), foreign.toLowerCase()))) {
      throw new UnreadableFilter(`${column.name} is not in ${foreign}.`);
    }
    if (amount) return amount.value;
    const word = this.take(/^("[^"]*"|[^\s,])*/)?.[0].replaceAll('"', '') ?? '', quoted = amountAt(column, word);
    if (quoted?.rest === '') return quoted.value;
    if (!column.numeric) return word;
    const units = Object.keys(unitsOf(column)).length ? `, as in ${column.text(column.data.findIndex(x => x != null))}` : '';
    throw new UnreadableFilter(`${column.name} takes a number${units}, and not "${word}".`);
  }

  /** amount reads a figure that has a unit and no name, such as 16 KiB. @returns {RowTest | null} */
  amount() {
    const text = joinThousands(this.rest), before = this.rest;
    const tests = this.columns.flatMap(column => {
      const amount = amountAt(column, text);
      if (!amount?.hasUnit) return [];
      this.rest = amount.rest;
      return equalTo(column, amount.value);
    });
    if (!tests.length) return null;
    tests.push(...this.containing(before.slice(0, before.length - this.rest.length)));
    return row => tests.some(test => test(row));
  }

  /** words reads text to find. @returns {RowTest} */
  words() {
    const term = this.take(/^("[^"]*"|\s*(!=|[<>=]=?)\s*|[^\s,]|,(?=\d))+/)?.[0] ?? '', tests = this.containing(term.replaceAll('"', ''));
    const name = term.match(/^([^"]*?)\s*(!=|[<>=≤≥≠])/)?.[1];
    if (!tests.length && name != null) throw new UnreadableFilter(name ? `No column is named "${name}".` : `"${term}" needs a column's name before it.`);
    return row => tests.some(test => test(row));
  }

  /** containing has a test for each column in which the text occurs. @param {string} text @returns {RowTest[]} */
  containing(text) {
    const wanted = folded(tight(text)), has = (/** @type {string} */ label) => folded(tight(label)).includes(wanted);
    return this.columns.filter(c => c.labels?.some(has)).map(c => byLabel(c, has));
  }
}

/* exported readFilter */
/** readFilter keeps no row, and says why, if a term cannot be read.
 * @param {Column[]} columns @param {string} text @returns {{matches: RowTest, fault?: string}} */
function readFilter(columns, text) {
  try {
    return {matches: new FilterReader(columns, text).all()};
  } catch (error) {
    if (!(error instanceof UnreadableFilter)) throw error;
    return {matches: () => false, fault: error.message};
  }
}
