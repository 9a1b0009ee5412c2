import { expect, it } from 'vitest';
import { formatSnapshot } from '../../../extension/cli/snapshot-table';
import { attentionModel } from '../inspector/sketch';

it("keeps its columns under a worker's long name", () => {
  const { snapshot } = attentionModel(1);
  snapshot.devices[0].name = 'rpc:192.168.100.200:50052';
  const [heading, ...rows] = formatSnapshot(snapshot).split('\n\n')[0].split('\n');
  expect(rows.map((row) => row.search(/(?<= )\S/))).toEqual(rows.map(() => heading.indexOf('weights')));
});
