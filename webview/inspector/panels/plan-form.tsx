import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { PlanChoice } from '../../../extension/protocol/inspector-view';
import { cacheTypes } from '../../../extension/protocol/options/table';
import { Button } from '../../common/toolkit';
import { type PlanFields, toFields, toPlan } from './plan-fields';
import { Select } from './select';

/** The imagined devices of a model file. It is no `form`, as the webview's sandbox lets none be submitted. */
export function PlanForm({ plan, onChoose }: { plan: PlanChoice; onChoose: (plan: PlanChoice) => void }): VNode {
  const [fields, setFields] = useState(() => toFields(plan));
  const [problem, setProblem] = useState<string>();
  useLayoutEffect(() => setFields(toFields(plan)), [JSON.stringify(plan)]);

  const submit = (): void => {
    const result = toPlan(fields);
    setProblem(typeof result === 'string' ? result : undefined);
    if (typeof result !== 'string') onChoose(result);
  };
  const input = (label: string, name: Exclude<keyof PlanFields, 'cacheType'>, size: number, hint?: string): VNode => (
    <label>
      {label}
      <input
        type="text"
        size={size}
        placeholder={hint}
        value={fields[name]}
        onInput={({ currentTarget }) => setFields({ ...fields, [name]: currentTarget.value })}
        onKeyDown={({ key }) => key === 'Enter' && submit()}
      />
    </label>
  );
  return (
    <div class="strip" role="group" aria-label="Imagined devices">
      {input('Devices', 'devices', 2)}
      {input('Memory', 'memory', 14, '24 GiB, 12 GiB')}
      {input('Shares', 'shares', 9, 'by memory')}
      {input('Context', 'context', 6, 'default')}
      <label>
        Cache
        <Select
          label="Cache type"
          value={fields.cacheType}
          values={cacheTypes}
          onChoose={(cacheType) => setFields({ ...fields, cacheType })}
        />
      </label>
      {input('Tokens in the step', 'tokens', 3)}
      <Button onClick={submit}>Plan</Button>
      {problem && (
        <span class="problem" role="alert">
          {problem}
        </span>
      )}
    </div>
  );
}
