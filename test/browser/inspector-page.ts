import type { Locator, Page } from 'playwright-core';
import { themeVariables, type Theme } from './themes';

export type InspectorTheme = Theme | 'high-contrast';

/** What a user sees of the inspector, and does with it. */
export class InspectorPage {
  readonly graph: Locator;
  readonly searchBox: Locator;
  readonly details: Locator;
  readonly legend: Locator;
  readonly selected: Locator;

  constructor(readonly page: Page) {
    this.graph = page.getByRole('tree');
    this.searchBox = page.getByRole('combobox', { name: 'Search nodes' });
    this.details = page.getByRole('complementary', { name: 'Selected node' });
    this.legend = page.getByRole('complementary', { name: 'Legend' });
    this.selected = page.locator('.canvas [aria-selected="true"]');
  }

  async setWindow(theme: InspectorTheme, width: number): Promise<void> {
    await this.page.setViewportSize({ width, height: 800 });
    await this.page.evaluate(
      ({ theme, variables }) => {
        const { style } = document.documentElement;
        style.cssText = '';
        for (const [name, value] of variables) style.setProperty(name, value);
        document.body.className = `vscode-${theme}`;
      },
      { theme, variables: variablesOf(theme) },
    );
  }

  heading(title: string): Locator {
    return this.page.locator(`.heading[aria-label^="${title}:"]`);
  }

  /** The first card or chip of this name. */
  node(name: string): Locator {
    return this.page.locator(`:is(.card, .chip)[aria-label^="${name},"]`).first();
  }

  button(name: string): Locator {
    return this.page.getByRole('button', { name, exact: true }).first();
  }

  panel(name: string): Locator {
    return this.page.getByRole('region', { name, exact: true });
  }

  async toggle(title: string): Promise<void> {
    await this.heading(title).locator('.name').click();
    await this.settle();
  }

  /** Waits for the worker's layout. */
  async settle(): Promise<void> {
    await this.page.locator('.canvas[aria-busy="false"]').waitFor();
  }

  async find(query: string): Promise<void> {
    await this.searchBox.fill(query);
    await this.press('Enter');
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) {
      await this.page.keyboard.press(key);
      await this.settle();
    }
  }

  /** Of those near the view, as no others are drawn. */
  async openSections(): Promise<string[]> {
    return this.page.locator('.heading[aria-expanded="true"] .name').allTextContents();
  }

  async box(locator: Locator) {
    const box = await locator.boundingBox();
    if (!box) throw new Error(`${String(locator)} is not drawn.`);
    return box;
  }

  async isInView(locator: Locator): Promise<boolean> {
    const [inner, outer] = [await this.box(locator), await this.box(this.graph)];
    const [left, top] = [inner.x - outer.x, inner.y - outer.y];
    return left >= 0 && top >= 0 && left + inner.width <= outer.width && top + inner.height <= outer.height;
  }
}

/** What VS Code's Dark High Contrast changes in the dark theme. It leaves the empty ones undefined. */
const highContrast = {
  foreground: '#ffffff',
  descriptionForeground: '#ffffffb3',
  focusBorder: '#f38518',
  contrastBorder: '#6fc3df',
  contrastActiveBorder: '#f38518',
  'charts-red': '#f48771',
  'charts-yellow': '#ffd370',
  'editor-background': '#000000',
  'editorWidget-background': '#0c141f',
  'input-background': '#000000',
  'input-border': '#6fc3df',
  'list-activeSelectionBackground': '',
  'list-activeSelectionForeground': '',
};

function variablesOf(theme: InspectorTheme): [string, string][] {
  if (theme !== 'high-contrast') return Object.entries(themeVariables(theme));
  const changes = Object.entries(highContrast).map(([name, color]): [string, string] => [`--vscode-${name}`, color]);
  return [...variablesOf('dark'), ...changes];
}
