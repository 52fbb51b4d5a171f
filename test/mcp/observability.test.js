import { subscribe } from 'node:diagnostics_channel';
import { writeFileSync } from 'node:fs';
import { metrics } from '@opentelemetry/api';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { BOT, Project } from '../support/project.js';
import { blocksOf, linkPackages } from './support/documents.js';

const messages = { decision: [], commit: [], mode: [] };
const points = [];

test.before(async () => {
  const project = Project.create();
  linkPackages(project);
  const instrument = (name) => {
    const note = (value, attributes) => points.push({ name, value, ...attributes });
    return { add: note, record: note };
  };
  const meter = { createCounter: instrument, createHistogram: instrument, createGauge: instrument };
  metrics.setGlobalMeterProvider({ getMeter: () => meter });
  project.write('recipe.js', blocksOf('observability.md', 'js')[0]);
  await import(project.path('recipe.js'));
  for (const [name, seen] of Object.entries(messages)) subscribe(`forewrit:${name}`, (message) => seen.push(message));

  const handlers = { pay: () => 'private result', read: () => Promise.reject(new Error('private error')) };
  const gate = await project.open({ handlers });
  const caller = {
    ...BOT,
    subject: 'private subject',
    tenant: 'private tenant',
    session: 'private session',
    purpose: 'private purpose',
  };
  for (const amount of [1, 2000, 9000]) await gate.call('pay', { amount, to: 'private account' }, caller);
  await gate.call('pay', { 'private key': 1 }, caller);
  await gate.call('read', {}, caller);
  await gate.call('private-operation', {}, { agent: 'private-agent' });
  writeFileSync(project.files().at(-1), 'private damage\n');
  await gate.call('pay', { amount: 1, to: 'private account' }, caller);
  await gate.close();
});

test('the channels carry the documented fields, and only numbers, codes and signed names', () => {
  const code = /^[A-Z]+(-[A-Z]+)+$/;
  const allowed = {
    decision: { operation: /^(pay|read|null)$/, status: /^[a-z]+$/, reason: code, receipt: /^([0-9a-f]{64}|null)$/ },
    commit: { log: /^(primary|fallback|null)$/, calls: /^\d+$/, milliseconds: /^[\d.]+$/ },
    mode: { ready: /^(true|false)$/, mode: /^[a-z-]+$/, reason: /^([A-Z-]+|null)$/, cause: /^[A-Za-z-]+$/ },
  };
  assert.equal(
    messages.decision.map(({ status }) => status),
    ['completed', 'pending', 'denied', 'denied', 'indeterminate', 'denied', 'denied'],
  );
  for (const [name, fields] of Object.entries(allowed)) {
    for (const message of messages[name]) {
      assert.equal(Reflect.ownKeys(message).sort(), Object.keys(fields).sort());
      for (const [field, pattern] of Object.entries(fields)) assert.match(String(message[field]), pattern);
    }
  }
  assert.not.match(JSON.stringify(messages), /private|large|"cap"|"bot"/);
});

test('the OpenTelemetry recipe counts calls, times commits and follows readiness', () => {
  const named = (metric) => points.filter(({ name }) => name === `forewrit.${metric}`);
  assert.equal(
    named('calls').map(({ operation }) => operation),
    ['pay', 'pay', 'pay', 'pay', 'read', 'unknown', 'pay'],
  );
  assert.ok(named('commit.duration').some(({ value, log }) => value > 0 && log === 'primary'));
  assert.equal([named('ready')[0].value, named('ready').at(-1).value], [1, 0]);
});

test.run();
