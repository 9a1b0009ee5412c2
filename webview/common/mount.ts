import { render, type VNode } from 'preact';
import './base.css';

export function mount(app: VNode): void {
  const root = document.getElementById('root');
  if (!root) throw new Error('The page has no #root.');
  render(app, root);
}
