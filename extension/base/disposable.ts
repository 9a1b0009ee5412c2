export interface Disposable {
  dispose(): unknown;
}

/** Disposes of what it has registered, newest first. */
export class DisposableStore implements Disposable {
  private readonly owned: Disposable[] = [];

  register<Item extends Disposable>(item: Item): Item {
    this.owned.push(item);
    return item;
  }

  dispose(): void {
    for (const item of this.owned.splice(0).reverse()) item.dispose();
  }
}
