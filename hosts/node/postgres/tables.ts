// Version 1 of the schema's tables. A gate may read them, and may change them only through routines.ts.
export const TABLES = `
create schema forewrit;

create table forewrit.setup (
  version integer not null,
  -- What a deployment that is added from now on does.
  keeps_logs boolean not null
);

create table forewrit.deployments (
  id text primary key,
  keeps_logs boolean not null,
  authority text not null,
  floors jsonb not null,
  -- The generation of the newest signer authorization that retired a receipt key.
  retired_at bigint not null default 0,
  -- The latest trusted time of the streams that are no longer open.
  epoch bigint not null default 0,
  highest bigint not null default 0
);

-- Each stream has its own trusted time, and the deployment's is the latest of them. So commits share no row.
create table forewrit.streams (
  deployment text not null references forewrit.deployments,
  id text not null check (id ~ '^[0-9a-f]{16}$'),
  status text not null default 'open' check (status in ('open', 'closed', 'given-up')),
  state jsonb not null check (state->>'id' = id),
  epoch bigint not null,
  highest bigint not null,
  primary key (deployment, id)
) with (fillfactor = 20);
create index on forewrit.streams (deployment) where status = 'open';

-- A seat is one replica's right to write one stream, with that stream's latch. A takeover fences it for good.
create table forewrit.seats (
  id text primary key,
  deployment text not null,
  replica text not null,
  stream text,
  fenced boolean not null default false,
  generation bigint not null default 0,
  cause text,
  exit text
);
create unique index on forewrit.seats (deployment, replica) where not fenced and stream is not null;
create unique index on forewrit.seats (deployment, stream) where not fenced;

create table forewrit.nonces (
  deployment text not null,
  digest text not null,
  until bigint not null,
  primary key (deployment, digest)
);
create index on forewrit.nonces (deployment, until);

create table forewrit.sessions (
  deployment text not null,
  name text not null,
  taints text[] not null,
  primary key (deployment, name)
);

create table forewrit.blobs (
  deployment text not null,
  shelf text not null check (shelf in ('artifacts', 'history', 'waiting', 'salvage')),
  name text not null check (name ~ '^[A-Za-z0-9][A-Za-z0-9.-]{0,199}$'),
  bytes bytea not null,
  primary key (deployment, shelf, name)
);

-- A segment of a log has no name. A file of cases has one.
create table forewrit.files (
  id bigint generated always as identity primary key,
  deployment text not null,
  store text not null check (store ~ '^[0-9a-f]{16}/(primary|fallback)$'),
  segment bigint not null,
  name text not null,
  size bigint not null,
  modified bigint not null,
  unique (deployment, name, store, segment)
) with (fillfactor = 50);

-- One row for each append. Uncompressed, so that reading the end of one does not fetch all of it.
create table forewrit.chunks (
  file bigint not null references forewrit.files on delete cascade,
  start bigint not null,
  bytes bytea not null,
  primary key (file, start)
);
alter table forewrit.chunks alter bytes set storage external;
`;
