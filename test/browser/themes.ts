export type Theme = 'light' | 'dark';

/** Colours of VS Code's Light Modern and Dark Modern, as `[light, dark]`. */
const colors: Record<string, [string, string]> = {
  foreground: ['#3b3b3b', '#cccccc'],
  descriptionForeground: ['#3b3b3b', '#9d9d9d'],
  errorForeground: ['#f85149', '#f85149'],
  focusBorder: ['#005fb8', '#0078d4'],
  'badge-background': ['#cccccc', '#616161'],
  'badge-foreground': ['#3b3b3b', '#f8f8f8'],
  'button-background': ['#005fb8', '#0078d4'],
  'button-foreground': ['#ffffff', '#ffffff'],
  'button-hoverBackground': ['#0258a8', '#026ec1'],
  'button-secondaryBackground': ['#e5e5e5', '#313131'],
  'button-secondaryForeground': ['#3b3b3b', '#cccccc'],
  'button-secondaryHoverBackground': ['#cccccc', '#3c3c3c'],
  'charts-blue': ['#1a85ff', '#3794ff'],
  'charts-green': ['#388a34', '#89d185'],
  'charts-orange': ['#d18616', '#d18616'],
  'charts-purple': ['#652d90', '#b180d7'],
  'charts-red': ['#e51400', '#f14c4c'],
  'charts-yellow': ['#bf8803', '#cca700'],
  'editor-background': ['#ffffff', '#1f1f1f'],
  'editor-foreground': ['#3b3b3b', '#cccccc'],
  'editorWarning-foreground': ['#bf8803', '#cca700'],
  'editorWidget-background': ['#f8f8f8', '#202020'],
  'input-background': ['#ffffff', '#313131'],
  'input-border': ['#cecece', '#3c3c3c'],
  'input-foreground': ['#3b3b3b', '#cccccc'],
  'input-placeholderForeground': ['#767676', '#989898'],
  'list-activeSelectionBackground': ['#e8e8e8', '#04395e'],
  'list-activeSelectionForeground': ['#000000', '#ffffff'],
  'list-hoverBackground': ['#f2f2f2', '#2a2d2e'],
  'panel-border': ['#e5e5e5', '#2b2b2b'],
  'progressBar-background': ['#005fb8', '#0078d4'],
  'sideBar-background': ['#f8f8f8', '#181818'],
  'textCodeBlock-background': ['#f8f8f8', '#2b2b2b'],
  'textLink-foreground': ['#005fb8', '#4daafc'],
  'toolbar-hoverBackground': ['#b8b8b850', '#5a5d5e50'],
  'widget-border': ['#e5e5e5', '#313131'],
};

/** The CSS variables that VS Code sets on a webview's root element. */
export function themeVariables(theme: Theme): Record<string, string> {
  const values = {
    'font-family': 'system-ui, sans-serif',
    'font-size': '13px',
    'font-weight': 'normal',
    'editor-font-family': 'monospace',
    'editor-font-size': '14px',
    ...Object.fromEntries(Object.entries(colors).map(([name, [light, dark]]) => [name, { light, dark }[theme]])),
  };
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [`--vscode-${name}`, value]));
}
