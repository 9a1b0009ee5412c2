import { group } from 'd3';
import type { Snapshot, SnapshotBuffer, SnapshotCollective, SnapshotNode } from '../../../extension/protocol/snapshot';
import { at } from './at';
import { assignRoles, type Role } from './roles';
import { divideIntoSections, type Section } from './sections';

/** What can be selected, besides a section: a node, or one of the collectives that exchange it. */
export interface Target {
  /** Names the same thing in the model's next snapshot, where ids may differ. */
  key: string;
  node: SnapshotNode;
  collective?: SnapshotCollective;
}

export type Exchange = Required<Target>;

/** A snapshot, indexed for the questions that the inspector asks of it. */
export class Step {
  readonly sections: Section[];
  /** Each node, followed by its collectives. */
  readonly targets: Target[] = [];

  private readonly roles: Role[];
  private readonly users: SnapshotNode[][];
  private readonly homes: Section[] = [];
  private readonly keys: string[] = [];
  private readonly exchanges: Exchange[][] = [];
  private readonly targetsByKey: Map<string, Target>;
  private readonly buffers: Map<number | null, SnapshotBuffer>;

  constructor(readonly snapshot: Snapshot) {
    const { nodes, buffers } = snapshot;
    this.buffers = new Map(buffers.map((buffer) => [buffer.id, buffer]));
    this.users = nodes.map(() => []);
    for (const node of nodes) for (const source of new Set(node.sources)) at(this.users, source).push(node);
    this.roles = assignRoles(snapshot, this.users);
    this.sections = divideIntoSections(nodes, this.roles, this.users);
    for (const section of this.sections) for (const { id } of section.nodes) this.homes[id] = section;
    this.listTargets();
    this.targetsByKey = new Map(this.targets.map((target) => [target.key, target]));
  }

  find(key: string): Target | undefined {
    return this.targetsByKey.get(key);
  }

  node(id: number): SnapshotNode {
    return at(this.snapshot.nodes, id);
  }

  buffer(id: number | null): SnapshotBuffer | undefined {
    return this.buffers.get(id);
  }

  deviceName(device: number): string {
    return at(this.snapshot.devices, device).name;
  }

  keyOf({ id }: SnapshotNode): string {
    return at(this.keys, id);
  }

  roleOf({ id }: SnapshotNode): Role {
    return at(this.roles, id);
  }

  sectionOf({ id }: SnapshotNode): Section {
    return at(this.homes, id);
  }

  sourcesOf({ sources }: SnapshotNode): SnapshotNode[] {
    return sources.map((id) => this.node(id));
  }

  usersOf({ id }: SnapshotNode): SnapshotNode[] {
    return at(this.users, id);
  }

  exchangesOf({ id }: SnapshotNode): Exchange[] {
    return at(this.exchanges, id);
  }

  /** Whether the node has a card of its own. One that is exchanged always has, or its collective would dangle. */
  hasCard(node: SnapshotNode, showsViews: boolean): boolean {
    const role = this.roleOf(node);
    return role === 'operation' || (role === 'view' && showsViews) || this.exchangesOf(node).length > 0;
  }

  /**
   * The node itself if it is drawn. Else the source of a folded view, the first user of a mask or an index, or the
   * device's copy of a host weight.
   */
  standIn(node: SnapshotNode, showsViews: boolean): SnapshotNode | undefined {
    let current: SnapshotNode | undefined = this.behindViews(node, showsViews);
    while (current && !this.hasCard(current, showsViews)) {
      const role: Role = this.roleOf(current);
      if (role === 'idle') return undefined;
      const users: SnapshotNode[] = this.usersOf(current).filter((user) => this.roleOf(user) !== 'idle');
      const isOnlyCopied = users.every((user) => this.roleOf(user) === role);
      if (role !== 'auxiliary' && role !== 'view' && !isOnlyCopied) return current;
      current = users[0];
    }
    return current;
  }

  /** The nearest node, from this one back, that is no folded view. */
  behindViews(node: SnapshotNode, showsViews: boolean): SnapshotNode {
    let current = node;
    while (this.roleOf(current) === 'view' && !this.hasCard(current, showsViews)) {
      current = this.node(at(current.sources, 0));
    }
    return current;
  }

  private listTargets(): void {
    const collectives = group(this.snapshot.collectives, ({ node }) => node);
    const namesakes = new Map<string, number>();
    for (const node of this.snapshot.nodes) {
      // ggml's names repeat, even with the same operation in the same layer.
      const name = `${this.sectionOf(node).key}/${node.name}/${node.op}`;
      const earlier = namesakes.get(name) ?? 0;
      namesakes.set(name, earlier + 1);

      const key = `${name}/${earlier}`;
      const own = collectives.get(node.id) ?? [];
      const exchanges = own.map((collective, index) => ({ key: `${key}/collective ${index}`, node, collective }));
      this.keys.push(key);
      this.exchanges.push(exchanges);
      this.targets.push({ key, node }, ...exchanges);
    }
  }
}
