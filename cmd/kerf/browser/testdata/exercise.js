// Works every control of the page in view. It returns what looked wrong, and all the text that was seen.
(async () => {
  const faults = new Set(), seen = new Set(), all = selector => [...document.querySelectorAll(selector)];
  const press = (element, key) => element.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}));

  async function inspect() {
    await new Promise(requestAnimationFrame);
    await new Promise(setTimeout);
    for (const chart of all('.chart')) {
      if (!chart.querySelector('svg')) faults.add('a chart was not drawn: ' + chart.ariaLabel);
      press(chart, 'ArrowRight');
    }
    for (const row of all('.grid tr')) {
      if (new Set([...row.cells].map(cell => cell.offsetTop)).size > 1) faults.add('the cells of a row are not side by side');
    }
    const main = document.querySelector('main'), nonsense = main.innerHTML.match(/.{0,60}(NaN|undefined|Infinity|\bnull\b|\[object).{0,20}/);
    if (nonsense) faults.add(nonsense[0]);
    if (document.documentElement.scrollWidth > innerWidth) faults.add('the page scrolls sideways');
    seen.add(main.textContent);
  }

  await inspect();
  for (const select of all('select')) {
    for (const i of new Set([select.length - 1, 1, select.selectedIndex])) {
      select.selectedIndex = i;
      select.dispatchEvent(new Event('change'));
      await inspect();
    }
  }
  for (const selector of ['.toggle button', '.switches li:first-child button', '.more', '.jumps button', '.loads button', '.fold', '.listing thead button']) {
    for (const button of all(selector)) {
      button.click();
      await inspect();
    }
  }
  for (const key of ['End', 'Home', 'ArrowDown']) {
    for (const grid of all('.grid')) press(grid, key);
    await inspect();
  }
  for (const button of all('.grid th button, .parameter button, .cause button')) {
    button.click();
    press(document.querySelector('#results .grid'), 'Home');
    seen.add(document.querySelector('.detail').textContent);
  }
  await inspect();
  return {faults: [...faults], text: [...seen].join('\n')};
})()
