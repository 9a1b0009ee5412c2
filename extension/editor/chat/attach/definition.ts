import * as vscode from 'vscode';

const { Class, Constructor, Enum, Function, Interface, Method, Struct } = vscode.SymbolKind;
const definitionKinds = [Class, Constructor, Enum, Function, Interface, Method, Struct];

/** The innermost function, class or the like around a position, if the language has an outline. */
export async function definitionAt(
  { uri }: vscode.TextDocument,
  position: vscode.Position,
): Promise<vscode.Range | undefined> {
  const symbols = await vscode.commands
    .executeCommand<vscode.DocumentSymbol[] | undefined>('vscode.executeDocumentSymbolProvider', uri)
    .then(undefined, () => undefined);
  return innermost(symbols ?? [], position);
}

function innermost(symbols: vscode.DocumentSymbol[], position: vscode.Position): vscode.Range | undefined {
  const symbol = symbols.find(({ range }) => range.start.line <= position.line && position.line <= range.end.line);
  if (!symbol) return undefined;
  return innermost(symbol.children, position) ?? (definitionKinds.includes(symbol.kind) ? symbol.range : undefined);
}
