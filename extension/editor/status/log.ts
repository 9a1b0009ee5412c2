import * as vscode from 'vscode';
import type { EngineClient } from '../../client/engine-client';
import type { EngineMonitor } from '../engine-monitor';
import { describeDevices } from '../model-label';
import { Owner } from '../owner';

/** The output channel. It is told of processes, models and failures, and never of a prompt or a reply. */
export class Log extends Owner {
  readonly channel = this.register(vscode.window.createOutputChannel('Shardscope', { log: true }));

  constructor(engine: EngineClient, monitor: EngineMonitor, engineLogPath: string) {
    super();
    engine.on('started', ({ pid }) => {
      this.channel.info(`Connected to the engine, process ${pid}. Its own log is ${engineLogPath}`);
    });
    this.register(
      monitor.loaded.listen((role, { name, devices, mode, context, fitsWith }) => {
        this.channel.info(
          `Loaded ${name} for ${role} on ${describeDevices(devices)}: ${mode} mode, context ${context}${fitsWith ? `, fitted with ${fitsWith}` : ''}`,
        );
      }),
    );
    this.register(monitor.failed.listen((message) => this.channel.error(message)));
  }
}
