import type { VNode } from 'preact';
import { formatBytes } from '../../../extension/protocol/bytes';
import { formatShape, type SnapshotNode, type SnapshotShard } from '../../../extension/protocol/snapshot';
import { deviceColour } from '../canvas/shapes';
import { formatBuffer, formatRanges } from '../step/format';
import type { Step } from '../step/step';
import { Swatch } from './symbols';

/** Each device's slice of a node, and where its bytes are. */
export function Shards({ step, node }: { step: Step; node: SnapshotNode }): VNode | null {
  if (node.shards.length === 0) return null;
  return (
    <section aria-label="Shards">
      <h3>Shards</h3>
      <ul class="shards">
        {node.shards.map((shard) => (
          <Shard key={shard.device} step={step} shard={shard} period={node.split.period} />
        ))}
      </ul>
    </section>
  );
}

function Shard({ step, shard, period }: { step: Step; shard: SnapshotShard; period: number | undefined }): VNode {
  const { device, shape, offset, bytes, ranges = [] } = shard;
  const buffer = step.buffer(shard.buffer);
  return (
    <li>
      <div class="row">
        <strong>
          <Swatch device={device} /> {step.deviceName(device)}
        </strong>
        {bytes > 0 ? <code>{formatShape(shape)}</code> : <span class="muted">holds nothing</span>}
        <code class="ranges">{formatRanges(ranges)}</code>
      </div>
      {period !== undefined && bytes > 0 && (
        <svg class="track" viewBox={`0 0 ${period} 1`} preserveAspectRatio="none" aria-hidden="true">
          {ranges.map(([begin, end]) => (
            <rect key={begin} x={begin} width={end - begin} height="1" fill={deviceColour(device)} />
          ))}
        </svg>
      )}
      {buffer && (
        <div class="row">
          <span>
            <code>{formatBuffer(buffer.id)}</code>{' '}
            <span class="muted">
              {buffer.usage}, {formatBytes(buffer.size)}
            </span>
          </span>
          <span title={`${bytes} bytes at 0x${offset.toString(16)}`}>
            {formatBytes(bytes)} <span class="muted">at offset</span> {offset.toLocaleString('en-US')}
          </span>
        </div>
      )}
    </li>
  );
}
