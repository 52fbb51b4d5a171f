// `forewrit/conformance`: runs a policy, its handlers and a set of providers through the gate's promises.
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { install } from '../admin/install.js';
import { throwawayAuthority } from '../admin/throwaway.js';
import { projectSite } from '../check/trial.js';
import { Deadline } from '../evidence/deadline.js';
import { messageOf } from '../evidence/health.js';
import { suggestion } from '../policy/wording.js';
import { nodeTimers } from '../timers.js';
import { audit } from './audit.js';
import { type ConformanceOptions, invalid, type Plan, planOf, type Vector } from './options.js';
import { PROBES } from './probes.js';
import { processRestart } from './restart.js';
import { layoutIn, Rig } from './rig.js';
import { SCENARIOS } from './scenarios.js';
import { type Planted, plant, Secrets } from './secrets.js';
import { CannotRun } from './steps.js';
import { askingAlways, concurrency, overrides, recoveryExit } from './whole-deployment.js';

export type { ConformanceOptions, Isolated, ProvidersFactory, Vector } from './options.js';

const CASE_TIMEOUT_MS = 150_000;

export interface ConformanceCase {
  scenario: string;
  /** Null for a scenario that concerns the whole deployment. */
  operation: string | null;
  status: 'passed' | 'failed' | 'not-run';
  /** Why it failed or could not run. It holds no planted secret. */
  detail?: string;
}

export interface ConformanceReport {
  '@format': 'forewrit-conformance/1';
  /** Every case ran, and passed. */
  passed: boolean;
  /** Nothing here shows that protected state resists a rollback of the whole machine. */
  platform_status: 'unsupported';
  atk_conformant: false;
  counts: Record<ConformanceCase['status'], number>;
  cases: ConformanceCase[];
  /** The operations that ran with a stand-in for their handler. */
  stand_ins: string[];
  /** Whether your handlers ran in the child process, whose standard output and error were searched. */
  handler_output_searched: boolean;
}

type Job = Pick<ConformanceCase, 'scenario' | 'operation'> &
  ({ obstacle: string } | { plan: Plan; run(rig: Rig): Promise<void> });

/** It throws only for options that it cannot use. Whatever else goes wrong is a case that failed. */
export async function runConformance(options: ConformanceOptions): Promise<ConformanceReport> {
  const plan = await planOf(options);
  const planted = plant(options.markers ?? []);
  const jobs = jobsOf(plan);
  const names = [...new Set(jobs.map(({ scenario }) => scenario))];
  const { only = names } = options;
  for (const name of only)
    if (!names.includes(name))
      throw invalid(`there is no scenario ${JSON.stringify(name)}. ${suggestion(name, names)}`);

  const cases: ConformanceCase[] = [];
  for (const job of jobs) {
    const { scenario, operation } = job;
    if (!only.includes(scenario)) cases.push({ scenario, operation, status: 'not-run', detail: 'it was left out' });
    else if ('obstacle' in job) cases.push({ scenario, operation, status: 'not-run', detail: job.obstacle });
    else cases.push({ scenario, operation, ...(await runIsolated(job.plan, planted, job.run)) });
  }
  const count = (status: string): number => cases.filter((each) => each.status === status).length;
  const hasRestarted = cases.some(({ scenario, status }) => scenario === 'process-restart' && status === 'passed');
  const operations = Object.keys(plan.draft.manifest.operations);
  const hasHandler = (name: string): boolean =>
    Object.hasOwn(plan.handlers, name) || 'module' in (plan.draft.manifest.operations[name]?.handler ?? {});
  return {
    '@format': 'forewrit-conformance/1',
    passed: count('passed') === cases.length,
    platform_status: 'unsupported',
    atk_conformant: false,
    counts: { passed: count('passed'), failed: count('failed'), 'not-run': count('not-run') },
    cases,
    stand_ins: operations.filter((name) => !hasHandler(name)),
    handler_output_searched:
      hasRestarted &&
      operations.some(hasHandler) &&
      Object.entries(plan.handlers).every(([name, handler]) => plan.exported.handlers?.[name] === handler),
  };
}

function jobsOf(plan: Plan): Job[] {
  const { draft, vectors, providers, exported } = plan;
  const first = vectors[0] as Vector;
  const perOperation = Object.keys(draft.manifest.operations).flatMap((operation) =>
    Object.entries({ ...SCENARIOS, ...PROBES }).flatMap(([scenario, run]): Job[] => {
      const own = vectors.filter((vector) => vector.operation === operation);
      if (own.length === 0) return [{ scenario, operation, obstacle: 'the operation has no vector' }];
      return own.map((vector) => ({ scenario, operation, plan, run: (rig) => run(rig, vector) }));
    }),
  );
  const restart =
    providers && !exported.providers
      ? { obstacle: 'a child process can have your providers only from a module that exports them' }
      : { plan: { ...plan, providers: exported.providers }, run: (rig: Rig) => processRestart(rig, plan) };
  const operation = null;
  return [
    ...perOperation,
    { scenario: 'process-restart', operation, ...restart },
    { scenario: 'concurrency', operation, plan, run: (rig) => concurrency(rig, vectors) },
    { scenario: 'recovery-exit', operation, plan, run: (rig) => recoveryExit(rig, first) },
    {
      scenario: 'overrides',
      operation,
      plan: { ...plan, draft: askingAlways(draft) },
      run: (rig) => overrides(rig, first),
    },
  ];
}

async function runIsolated(
  plan: Plan,
  planted: Planted,
  run: (rig: Rig) => Promise<void>,
): Promise<Pick<ConformanceCase, 'status' | 'detail'>> {
  const { draft, handlers, providers } = plan;
  const secrets = new Secrets(planted, plan);
  const { authority, signers } = await throwawayAuthority(draft, Date.now());
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'forewrit-conformance-')));
  const isolated = { id: authority.summary.deployment, dir };
  const rig = new Rig({ isolated, site: projectSite(plan.dir), planted, signers, handlers, providers });
  const whole = async (): Promise<void> => {
    mkdirSync(layoutIn(isolated).state);
    await rig.connect();
    await install(rig.surroundings(), authority);
    await rig.open();
    await run(rig);
    await rig.closeGates();
    await audit(rig, secrets);
    await rig.disconnect();
  };
  const deadline = new Deadline(nodeTimers, CASE_TIMEOUT_MS);
  try {
    await deadline.within('scenario', whole());
    return { status: 'passed' };
  } catch (error) {
    // The first failure is the one to report.
    await Promise.resolve(deadline.within('scenario', rig.disconnect())).catch(() => {});
    return { status: error instanceof CannotRun ? 'not-run' : 'failed', detail: secrets.redact(messageOf(error)) };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
