import * as vscode from 'vscode';
import { DisposableStore } from '../../base/disposable';
import type { EngineClient } from '../../client/engine-client';
import type { EngineMonitor } from '../../client/engine-monitor';
import { restartEngine } from '../../client/restart-engine';
import { chooseCudaBuild, describeCudaBuild, installCuda, whyCudaIsUnused } from '../../models/cuda/install-cuda';
import { nameOfBuild } from '../../platform/cuda-builds';
import { runCommand } from '../commands';
import { withFetchProgress } from '../models/fetch-progress';
import { confirm } from '../ui/confirm';

const offeredKey = 'hasOfferedCuda';

/** Fetches the CUDA backend with the user's consent, and points it out once to those who could use it. */
export class CudaSetup extends DisposableStore {
  constructor(
    private readonly engine: EngineClient,
    private readonly monitor: EngineMonitor,
    private readonly memory: vscode.Memento,
  ) {
    super();
    // After a load, so that it starts no engine and delays no first answer.
    const listening = this.register(
      monitor.loaded.listen(() => {
        listening.dispose();
        this.offer().catch(() => undefined);
      }),
    );
  }

  async install(): Promise<void> {
    const build = await chooseCudaBuild(this.engine);
    const name = nameOfBuild(build);
    const detail = `${await describeCudaBuild(build)} The engine then restarts.`;
    if (!(await confirm(`Download ${name}?`, detail, 'Download'))) return;
    if (!(await withFetchProgress((options) => installCuda(build, options)))) return;
    await restartEngine(this.engine, this.monitor);
    const problem = await whyCudaIsUnused(this.engine, build);
    if (problem) throw new Error(problem);
    void vscode.window.showInformationMessage(
      `${name} has passed its trial. Models now use it, unless you list other devices.`,
    );
  }

  private async offer(): Promise<void> {
    if (this.memory.get(offeredKey)) return;
    const advice = (await this.engine.call('backends', {})).passedOver.find(({ fetch }) => fetch);
    if (!advice) return;
    await this.memory.update(offeredKey, true);
    const message = `Your NVIDIA card can run ${advice.name}, which Shardscope does not have yet.`;
    if (await vscode.window.showInformationMessage(message, 'Install CUDA…')) await runCommand('installCuda');
  }
}
