// `forewrit mcp reset`. A proxy cannot tell when a model has forgotten what it read: a client may restart its servers,
// or restore a conversation days later. So a session ends only on the word of somebody who may approve calls.
import type { Report } from '../cli/command.js';
import { People } from '../cli/people.js';
import { withCoordinator } from '../cli/with-deployment.js';
import { Sessions } from '../gate/sessions.js';
import { chooseAgent, prefixesOf } from './choices.js';
import { sessionOf } from './names.js';

export function reset(dir: string, options: { agent?: string; session?: string; key?: string[] }): Promise<Report> {
  return withCoordinator(dir, async (coordinator, { layout }) => {
    const { authority, providers, deadline } = coordinator;
    const session = options.session ?? sessionOf(chooseAgent(authority, prefixesOf(authority), options.agent));
    const approvers = authority.liveGrants.filter(({ roles }) => roles.includes('override-authorizer'));
    await new People(layout.keys, options.key).signer(approvers, 'an approver', true);
    await coordinator.locked(() => new Sessions(providers.sessions, deadline).end(session));
    return { json: { session, ended: true }, text: `The session ${session} has no taints now.` };
  });
}
