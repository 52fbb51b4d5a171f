// Every change that a gate can make. These run with the owner's rights, and each moves state only forward.
// A check is written as `is not true`, so that a missing field fails it. An error's hint is its code.

const routine = (signature: string, body: string): string => `
create function forewrit.${signature} language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
#variable_conflict use_variable
${body} $$;`;

const GUARDS = [
  routine(
    'refuse(code text, why text) returns void',
    `begin raise exception using errcode = 'FW000', message = why, hint = code; end`,
  ),

  // A setting can change under an open connection, so every write asks again.
  routine(
    'require_durable() returns void',
    `begin
      if current_setting('fsync') <> 'on' then
        perform forewrit.refuse('POSTGRES-NOT-DURABLE', 'fsync is off on this server, so a commit can be lost. Turn it on');
      elsif current_setting('synchronous_commit') = 'off' then
        perform forewrit.refuse('POSTGRES-NOT-DURABLE', 'synchronous_commit is off for this connection, so a commit can be lost. Turn it on for the role or the database');
      elsif current_setting('transaction_isolation') <> 'read committed' then
        perform forewrit.refuse('POSTGRES-ISOLATION', 'default_transaction_isolation must be "read committed". Set it for the role');
      end if;
    end`,
  ),

  routine(`is_owner() returns boolean`, `begin return pg_has_role(session_user, current_user, 'member'); end`),

  // Commits hold the deployment's lock shared, so they never wait for each other. What changes the fleet holds it alone.
  routine(
    'enter(deployment text, alone boolean) returns void',
    `begin
      perform forewrit.require_durable();
      if alone then perform pg_advisory_xact_lock(hashtextextended('forewrit ' || deployment, 0));
      else perform pg_advisory_xact_lock_shared(hashtextextended('forewrit ' || deployment, 0));
      end if;
    end`,
  ),

  routine(
    'seated(deployment text, seat text, alone boolean) returns forewrit.seats',
    `declare mine forewrit.seats;
    begin
      perform forewrit.enter(deployment, alone);
      select * into mine from forewrit.seats s where s.id = seat and s.deployment = deployment;
      if mine.fenced then perform forewrit.refuse('REPLICA-FENCED', 'fenced'); end if;
      return mine;
    end`,
  ),

  routine(
    'tail_follows(was jsonb, wanted jsonb) returns boolean',
    `begin
      return wanted = was or ((wanted->'size')::bigint > (was->'size')::bigint and
        ((wanted->'segment')::bigint, (wanted->'offset')::bigint) > ((was->'segment')::bigint, (was->'offset')::bigint));
    end`,
  ),

  routine(
    'floors_follow(was jsonb, wanted jsonb) returns boolean',
    `begin
      return not exists (select from jsonb_each(was) f where
        (wanted->f.key = f.value or (wanted->f.key->'generation')::bigint > (f.value->'generation')::bigint) is not true);
    end`,
  ),
];

const STREAMS = [
  routine(
    'add_seat(deployment text, seat text, replica text) returns void',
    `begin
      perform forewrit.seated(deployment, seat, false);
      insert into forewrit.seats (id, deployment, replica) values (seat, deployment, replica) on conflict do nothing;
    end`,
  ),

  // The first stream founds the deployment. A later one joins it under the floors that it has by then.
  routine(
    'add_stream(deployment text, seat text, replica text, initial jsonb) returns void',
    `declare
      mine forewrit.seats := forewrit.seated(deployment, seat, true);
      stream text := initial->'stream'->>'id';
    begin
      if mine.stream is not null then perform forewrit.refuse('STATE-EXISTS', 'protected state exists already'); end if;
      if exists (select from forewrit.streams s where s.deployment = deployment and s.id = stream) then
        perform forewrit.refuse('STREAM-EXISTS', format('the database has stream %s already. To go on with it here, run "forewrit postgres takeover %1$s"', stream));
      end if;
      if exists (select from forewrit.seats s where s.deployment = deployment and s.replica = replica and not s.fenced and s.stream is not null) then
        perform forewrit.refuse('REPLICA-EXISTS', format('there is a replica %s already. Choose another name, or run "forewrit postgres takeover %1$s"', replica));
      end if;
      insert into forewrit.deployments (id, keeps_logs, authority, floors)
        select deployment, s.keeps_logs, initial->>'authority', initial->'floors' from forewrit.setup s on conflict do nothing;
      insert into forewrit.streams (deployment, id, state, epoch, highest)
        values (deployment, stream, initial->'stream', (initial->'time'->'epoch')::bigint, (initial->'time'->'highest')::bigint);
      perform forewrit.add_seat(deployment, seat, replica);
      update forewrit.seats s set stream = stream, replica = replica where s.id = seat;
    end`,
  ),

  routine(
    'end_stream(deployment text, stream text, status text) returns void',
    `begin
      update forewrit.streams s set status = status where s.deployment = deployment and s.id = stream;
      update forewrit.deployments d set epoch = s.epoch, highest = s.highest from forewrit.streams s
        where d.id = deployment and s.deployment = deployment and s.id = stream and (s.epoch, s.highest) > (d.epoch, d.highest);
    end`,
  ),

  // Retiring a receipt key signs the head of every stream, and the key's later seals never verify. So a stream may
  // start retiring only while the heads that it read still stand, no other stream grows until it has finished, and
  // a commit that was made under an authorization from before the retirement is refused.
  routine(
    'advance(deployment text, seat text, was jsonb, wanted jsonb, heads jsonb) returns boolean',
    `declare
      stream jsonb := wanted->'stream';
      moves_floors boolean := (wanted->'authority', wanted->'floors') is distinct from (was->'authority', was->'floors');
      is_new boolean := stream->'id' is distinct from was->'stream'->'id';
      retires boolean := stream->'retiring' = 'true' and was->'stream'->'retiring' <> 'true';
      grows boolean := (stream->'primary', stream->'fallback') is distinct from (was->'stream'->'primary', was->'stream'->'fallback');
      epoch bigint := (wanted->'time'->'epoch')::bigint;
      highest bigint := (wanted->'time'->'highest')::bigint;
      mine forewrit.seats := forewrit.seated(deployment, seat, moves_floors or is_new or retires);
      stored forewrit.streams;
      shared forewrit.deployments;
    begin
      select * into stored from forewrit.streams s where s.deployment = deployment and s.id = mine.stream for no key update;
      if not found then perform forewrit.refuse('STATE-MISSING', 'the database has no stream for this replica. Run "forewrit recover"'); end if;
      select * into shared from forewrit.deployments d where d.id = deployment;
      if stored.state is distinct from was->'stream' then return false; end if;
      if moves_floors and shared.authority is distinct from was->>'authority' then return false; end if;
      if grows and (was->'floors'->'signer-authorization'->'generation')::bigint < shared.retired_at then return false; end if;
      if (grows or moves_floors or retires) and exists (select from forewrit.streams s
        where s.deployment = deployment and s.status = 'open' and s.id <> stored.id and s.state->'retiring' = 'true') then
        return false;
      end if;
      if retires and heads is not null and exists (select from forewrit.streams s
        where s.deployment = deployment and s.status <> 'given-up' and s.id <> stored.id
          and (s.state->'primary'->'size')::bigint + (s.state->'fallback'->'size')::bigint <> coalesce((heads->s.id)::bigint, 0)) then
        perform forewrit.refuse('FLEET-BUSY', 'another replica committed while the key was being retired, so it was not. Run this again while the others take no calls; or, with no pause, add a key with "forewrit rotate --add" and revoke this one');
      end if;
      if grows and not is_new and stored.status <> 'open' then
        perform forewrit.refuse('STREAM-CLOSED', format('stream %s was closed at its protected head', stored.id));
      end if;
      if ((stream->'worker')::bigint >= (stored.state->'worker')::bigint
        and (stream->'recovery')::bigint >= (stored.state->'recovery')::bigint
        and (is_new or (forewrit.tail_follows(stored.state->'primary', stream->'primary')
          and forewrit.tail_follows(stored.state->'fallback', stream->'fallback')))
        and (not moves_floors or (wanted->'floors' <> shared.floors and forewrit.floors_follow(shared.floors, wanted->'floors')))) is not true then
        perform forewrit.refuse('STATE-BACKWARD', 'protected state moves only forward');
      end if;

      if (stored.epoch, stored.highest) > (epoch, highest) then epoch := stored.epoch; highest := stored.highest; end if;
      if is_new then
        perform forewrit.end_stream(deployment, stored.id, 'given-up');
        insert into forewrit.streams (deployment, id, state, epoch, highest) values (deployment, stream->>'id', stream, epoch, highest);
        update forewrit.seats s set stream = stream->>'id' where s.id = seat;
      else
        update forewrit.streams s set state = stream, epoch = epoch, highest = highest where s.deployment = deployment and s.id = stored.id;
      end if;
      if moves_floors then
        update forewrit.deployments d set authority = wanted->>'authority', floors = wanted->'floors', retired_at = case
          when stored.state->'retiring' = 'true' then (wanted->'floors'->'signer-authorization'->'generation')::bigint else d.retired_at end
          where d.id = deployment;
      end if;
      return true;
    end`,
  ),

  routine(
    'fence(deployment text, seat text) returns void',
    `declare mine forewrit.seats := forewrit.seated(deployment, seat, false);
    begin
      update forewrit.streams s set state = jsonb_set(s.state, '{worker}', to_jsonb((s.state->'worker')::bigint + 1))
        where s.deployment = deployment and s.id = mine.stream;
      if not found then perform forewrit.refuse('STATE-MISSING', 'the database has no stream for this replica. Run "forewrit recover"'); end if;
    end`,
  ),

  // Fences the stream's seat, and gives the stream and its latch to another. With no seat, it closes the stream.
  routine(
    'take_over(deployment text, stream text, seat text, replica text) returns void',
    `declare former forewrit.seats;
    begin
      perform forewrit.enter(deployment, true);
      update forewrit.streams s set state = jsonb_set(s.state, '{worker}', to_jsonb((s.state->'worker')::bigint + 1))
        where s.deployment = deployment and s.id = stream and s.status <> 'given-up';
      if not found then perform forewrit.refuse('NOT-FOUND', 'there is no such stream. See "forewrit postgres replicas"'); end if;
      select * into former from forewrit.seats s where s.deployment = deployment and s.stream = stream order by s.fenced, s.generation desc limit 1;
      update forewrit.seats s set fenced = true where s.id = former.id;
      if seat is null then perform forewrit.end_stream(deployment, stream, 'closed');
      else
        insert into forewrit.seats (id, deployment, replica, stream, generation, cause, exit)
          values (seat, deployment, replica, stream, former.generation, former.cause, former.exit);
      end if;
    end`,
  ),
];

const LATCH = [
  routine(
    'set_latch(deployment text, seat text, replica text, cause text, above bigint) returns void',
    `begin
      if cause is null then perform forewrit.refuse('STATE-BACKWARD', 'a latch is set with a cause'); end if;
      perform forewrit.add_seat(deployment, seat, replica);
      update forewrit.seats s set generation = greatest(s.generation, above) + 1, cause = cause, exit = null
        where s.id = seat and s.deployment = deployment;
    end`,
  ),

  routine(
    'clear_latch(deployment text, seat text, generation bigint, exit text) returns boolean',
    `begin
      perform forewrit.seated(deployment, seat, false);
      update forewrit.seats s set cause = null, exit = exit
        where s.id = seat and s.deployment = deployment and s.generation = generation and (s.cause is not null or s.exit = exit);
      return found;
    end`,
  ),
];

const SHARED = [
  // The caller's clock cannot make a claim lapse early: the server's must have passed it too.
  routine(
    'claim(deployment text, digests text[], until bigint, now bigint) returns boolean',
    `declare lapsed bigint := least(now, floor(extract(epoch from clock_timestamp()) * 1000));
    begin
      perform forewrit.require_durable();
      delete from forewrit.nonces n where n.deployment = deployment and n.digest in
        (select o.digest from forewrit.nonces o where o.deployment = deployment and o.until < lapsed for update skip locked);
      begin
        insert into forewrit.nonces select deployment, d, greatest(until, now) from unnest(digests) d order by d;
      exception when unique_violation then return false;
      end;
      return true;
    end`,
  ),

  routine(
    'add_taints(deployment text, additions jsonb) returns void',
    `begin
      perform forewrit.require_durable();
      insert into forewrit.sessions as s
        select deployment, a->>0, coalesce(array_agg(distinct t) filter (where t is not null), '{}')
        from jsonb_array_elements(additions) a left join lateral jsonb_array_elements_text(a->1) t on true group by 2 order by 2
        on conflict on constraint sessions_pkey do update set taints = array(select distinct unnest(s.taints || excluded.taints));
    end`,
  ),

  routine(
    'end_session(deployment text, name text) returns void',
    `begin
      perform forewrit.require_durable();
      delete from forewrit.sessions s where s.deployment = deployment and s.name = name;
    end`,
  ),

  // A release and salvaged bytes are named by their digest, so the first copy is as good as any and it stays.
  routine(
    'is_kept(shelf text, name text) returns boolean',
    `begin return shelf <> 'waiting' and name ~ '[0-9a-f]{64}[.](json|torn)$' and not forewrit.is_owner(); end`,
  ),

  routine(
    'put_blob(deployment text, shelf text, name text, bytes bytea) returns void',
    `begin
      perform forewrit.require_durable();
      insert into forewrit.blobs values (deployment, shelf, name, bytes)
        on conflict on constraint blobs_pkey do update set bytes = excluded.bytes where not forewrit.is_kept(shelf, name);
    end`,
  ),

  routine(
    'remove_blob(deployment text, shelf text, name text) returns void',
    `begin
      perform forewrit.require_durable();
      if forewrit.is_kept(shelf, name) then perform forewrit.refuse('OWNER-NEEDED', 'only the owner of the schema may remove that'); end if;
      delete from forewrit.blobs b where b.deployment = deployment and b.shelf = shelf and b.name = name;
    end`,
  ),
];

const FILES = [
  // A stream that is not registered yet is one that a recovery or a move is starting.
  routine(
    'writable(deployment text, seat text, store text) returns forewrit.streams',
    `declare
      mine forewrit.seats := forewrit.seated(deployment, seat, false);
      stream forewrit.streams;
    begin
      select * into stream from forewrit.streams s where s.deployment = deployment and s.id = split_part(store, '/', 1);
      if found and stream.id is distinct from mine.stream and not forewrit.is_owner() then
        perform forewrit.refuse('STREAM-NOT-OURS', format('stream %s is not this replica''s', stream.id));
      end if;
      return stream;
    end`,
  ),

  // With no start, the bytes go at the end.
  routine(
    'append(deployment text, seat text, store text, segment bigint, name text, start bigint, modified bigint, bytes bytea) returns void',
    `declare
      stream forewrit.streams := forewrit.writable(deployment, seat, store);
      file forewrit.files;
    begin
      if name = '' and (stream.status <> 'open' or segment < (stream.state->split_part(store, '/', 2)->'segment')::bigint) and not forewrit.is_owner() then
        perform forewrit.refuse('STATE-BACKWARD', 'that part of the log is finished');
      end if;
      insert into forewrit.files as f (deployment, store, segment, name, size, modified)
        values (deployment, store, segment, name, length(bytes), modified)
        on conflict on constraint files_deployment_name_store_segment_key
        do update set size = f.size + excluded.size, modified = greatest(f.modified, excluded.modified) returning * into file;
      if start <> file.size - length(bytes) then
        perform forewrit.refuse('LOG-NOT-WRITTEN', format('segment %s of %s does not end at %s', segment, store, start));
      end if;
      if length(bytes) > 0 then insert into forewrit.chunks values (file.id, file.size - length(bytes), bytes); end if;
    end`,
  ),

  routine(
    'cut(deployment text, seat text, store text, segment bigint, size bigint) returns void',
    `declare
      stream forewrit.streams;
      tail jsonb;
      file forewrit.files;
    begin
      -- Alone, so that the tail cannot move past what is being cut.
      perform forewrit.enter(deployment, true);
      -- A closed stream has no seat, and what lies past its tail will never be committed.
      select * into stream from forewrit.streams s where s.deployment = deployment and s.id = split_part(store, '/', 1) and s.status = 'closed';
      if not found then stream := forewrit.writable(deployment, seat, store); end if;
      tail := stream.state->split_part(store, '/', 2);
      if tail is not null and ((segment, size) >= ((tail->'segment')::bigint, (tail->'offset')::bigint)) is not true and not forewrit.is_owner() then
        perform forewrit.refuse('OWNER-NEEDED', 'a gate''s role cannot remove committed entries. Run this with the URL of the schema''s owner');
      end if;
      select * into file from forewrit.files f where f.deployment = deployment and f.name = '' and f.store = store and f.segment = segment;
      if size = 0 then delete from forewrit.files f where f.id = file.id; return; end if;
      if (size between 1 and file.size) is not true then perform forewrit.refuse('LOG-NOT-WRITTEN', 'the segment is not that long'); end if;
      delete from forewrit.chunks c where c.file = file.id and c.start >= size;
      update forewrit.chunks c set bytes = substring(c.bytes for (size - c.start)::integer) where c.file = file.id and c.start + length(c.bytes) > size;
      update forewrit.files f set size = size where f.id = file.id;
    end`,
  ),

  routine(
    'remove_cases(deployment text, name text) returns void',
    `begin
      perform forewrit.require_durable();
      delete from forewrit.files f where f.deployment = deployment and f.name = name and name <> '';
    end`,
  ),
];

export const ROUTINES = [...GUARDS, ...STREAMS, ...LATCH, ...SHARED, ...FILES].join('\n');

/** The rest are called only by these. */
export const GATE_ROUTINES = [
  'require_durable',
  'is_owner',
  'add_seat',
  'add_stream',
  'advance',
  'fence',
  'take_over',
  'set_latch',
  'clear_latch',
  'claim',
  'add_taints',
  'end_session',
  'put_blob',
  'remove_blob',
  'append',
  'cut',
  'remove_cases',
];
