// A window's process, as an extension host is one. It answers each message, an action, with its outcome.

import type { Action } from '../operations';
import { User } from './user';
import { Workbench } from './workbench';

const workbench = new Workbench(JSON.parse(process.argv[2]));
const user = new User(workbench);
const restored = workbench.history.restore();

// An error that gets this far is a fault of the product, and ends the process.
process.on('message', async (action: Action) => {
  await restored;
  await user.perform(action);
  process.send!(await workbench.takeOutcome());
});

process.on('disconnect', async () => {
  await workbench.history.flush();
  process.exit();
});
