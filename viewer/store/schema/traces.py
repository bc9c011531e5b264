"""The trace database: what was read from agents, and what is derived from it. Migrations are append-only."""

from sqlite_utils import Database, Migrations

migrations = Migrations("traces")


@migrations()
def create_tables(db: Database) -> None:
    db.executescript("""
        create table meta (name text primary key, value) without rowid;

        -- How far each file has been read.
        create table sources (
            id integer primary key,  -- a digest of the path
            path text,               -- null where the whole file is excluded, '' where all of it was erased
            reader text,
            recipe text,             -- the reader's version and the settings that it was read under
            stamp text,              -- size, time and inode when it was last read to its end
            offset integer,
            line integer,
            checksum text,           -- of bytes before the offset, to notice a replaced file
            state blob,
            unknown text,            -- JSON: unknown record types and their counts
            revision integer
        );
        create table problems (source integer, line integer, reason text, primary key (source, line)) without rowid;
        create table excluded (thread integer primary key, recipe text);  -- thread: a digest of its key

        -- A run is a thread with no parent; the others are its sub-agents.
        create table threads (
            id integer primary key,
            key text not null unique,
            run integer,
            parent integer,
            parent_call text,
            forked_from integer,
            family integer,          -- shared by copies of one history
            family_rank integer,     -- within a family, the lowest rank that holds a key owns it
            own_task text,           -- the task id that this thread would found
            indexed_at integer,
            source integer,
            standing integer,        -- that of the best file that its events came from
            agent text, label text, cwd text, project text, branch text, model text,
            title text, agent_title text, task_key text,
            housekeeping integer not null default 0,
            started_at integer, last_at integer, status text, status_at integer
        );
        create index threads_by_run on threads (run);
        create index threads_by_family on threads (family);
        create index threads_by_own_task on threads (own_task);
        create table thread_sources (thread integer, source integer, primary key (thread, source)) without rowid;
        create index thread_sources_by_source on thread_sources (source);
        create table unscrubbed (thread integer primary key);  -- holds text that was redacted under other rules
        create table lineage (marker integer primary key, thread integer);

        -- The skeleton of each message, call and handoff. What they said is in parts.
        create table events (
            id integer primary key,
            thread integer not null,
            key text not null,
            kind text not null,      -- call, handoff, or a message's role
            ord integer not null,    -- the order within the thread
            at integer not null,
            copied integer not null default 0,
            wraps integer not null default 0,  -- a script call that has children
            reply integer, parent text,
            tool text,               -- for a message, its label; for a handoff, the receiver
            action text, outcome text, ended_at integer, duration_ms real, wait_ms real, marks text,
            args_hash integer, result_bytes integer,
            summary text,
            facts text,              -- JSON: policy, HTTP without headers and bodies, exit code and the like
            source integer, source_offset integer,  -- where reasoning can be read on demand
            wanted integer,          -- reasoning: 1 is to be stored, 0 has been
            unique (thread, key)
        );
        create index events_in_order on events (thread, ord);
        create index events_prompts on events (thread, ord) where kind = 'user';
        create index events_by_tool on events (tool, at) where kind = 'call';
        create index events_wanted on events (source) where wanted = 1;
        create table changes (event integer, path text, kind text, added integer, removed integer,
                              primary key (event, path)) without rowid;

        -- Redacted text, as plain zstd frames, with a filter of each block's four-byte sequences.
        create table blocks (id integer primary key, thread integer not null, size integer, data blob);
        create index blocks_by_thread on blocks (thread);
        create table block_filters (block integer primary key, newest integer, bits blob);  -- newest: of its events
        create index block_filters_by_time on block_filters (newest);
        create table parts (event integer, field text, is_json integer, block integer, start integer, stop integer,
                            primary key (event, field)) without rowid;
        create index parts_by_block on parts (block, start);

        create table requests (
            thread integer, key text, ord integer, at integer, reply integer, model text,
            copied integer not null default 0,
            input integer, output integer, cache_read integer, cache_write integer, cache_write_1h integer,
            primary key (thread, key)
        ) without rowid;
        create index requests_in_order on requests (thread, ord);
        create table setups (thread integer, at integer, digest integer, ord integer, fields text,
                             primary key (thread, at, digest)) without rowid;
        create table toolsets (hash text primary key, names text, definitions blob);
        create table decisions (thread integer, key text, facts text, outcome text, duration_ms real, wait_ms real,
                                primary key (thread, key)) without rowid;

        -- Derived. A turn is a thread's events from one prompt up to the next; a task is a set of turns.
        create table turns (
            thread integer, start integer, stop integer,
            task text, prompt integer, goal text,
            events integer, deeds integer, calls integer, failures integer, refusals integer, open_calls integer,
            first_at integer, last_at integer, worked_at integer,
            input integer, output integer, cache_read integer, cache_write integer,
            primary key (thread, start)
        ) without rowid;
        create index turns_by_task on turns (task);
        create table tasks (
            id text primary key,
            goal text, project text, agent text, branch text, model text, task_key text,
            status text, open_calls integer,
            revision integer,        -- changes whenever anything in the task may have
            started_at integer, last_at integer, worked_at integer, edited_at integer, active_ms integer,
            calls integer, failures integer, refusals integer,
            input integer, output integer, cache_read integer, cache_write integer
        ) without rowid;

        -- A cache of each run's counts, filled when metrics are asked for. Any write to a run updates its thread.
        create table tallies (run integer primary key, recipe text, data blob);
        create trigger tally_outdated after update on threads
            begin delete from tallies where run in (old.run, new.run); end;
        create trigger tally_erased after delete on threads
            begin delete from tallies where run = old.run; end;
        create trigger tally_regrouped after update of task on turns
            begin delete from tallies where run = (select run from threads where id = new.thread); end;
    """)


_SPENDING = """model text, provider text, tier text,
    period integer,              -- the start of the day, or of the half hour where prices go by the hour
    size integer,                -- the least input of the requests' class of sizes
    input integer, output integer, cache_read integer, cache_write integer, cache_write_1h integer,
    web_searches integer, requests integer, stated_usd real"""


@migrations()
def add_working_time_spending_and_checkouts(db: Database) -> None:
    db.executescript(f"""
        -- Working time as the agent itself measured it.
        create table stints (thread integer, at integer, ord integer, duration_ms integer, with_waits integer,
                             primary key (thread, at)) without rowid;
        alter table turns add column working_ms integer;
        alter table turns add column waiting_ms integer;
        alter table tasks add column waiting_ms integer;

        alter table requests add column provider text;
        alter table requests add column tier text;
        alter table requests add column web_searches integer;
        alter table requests add column stated_usd real;
        alter table requests add column summed integer;
        alter table requests add column second_hand integer;
        create index requests_second_hand on requests (thread) where second_hand;
        update requests as e set provider = {_setting("providerID")}, tier = {_setting("service_tier")}
            where thread in (select thread from setups where instr(fields, '"providerID"')
                                                          or instr(fields, '"service_tier"'));
        update requests set summed = 1 where key like 'total-%'
            and thread in (select id from threads where agent = 'copilot');

        -- Derived: requests added up as far as they share a price, whatever that price is.
        create table spending (thread integer, start integer, first_at integer, last_at integer, {_SPENDING},
                               primary key (thread, start, model, provider, tier, period, size)) without rowid;
        create table task_spending (task text, partial integer, {_SPENDING},
                                    primary key (task, model, provider, tier, period, size)) without rowid;
        create trigger spending_erased after delete on turns
            begin delete from spending where thread = old.thread and start = old.start; end;
        create trigger task_spending_erased after delete on tasks
            begin delete from task_spending where task = old.id; end;

        -- A thread's `checkout` and `remote` say which repository it worked in. Its `project` follows from them.
        alter table threads add column checkout text;
        alter table threads add column remote text;
        alter table threads add column placed integer;
        create index threads_unplaced on threads (id) where placed is null and project not null;
        create index threads_by_checkout on threads (checkout);
        create table checkouts (folder text, remote text, on_disk integer, project text, name text,
                                primary key (folder, remote)) without rowid;
        create index checkouts_by_project on checkouts (project);

        -- The next sync corrects and recounts what is already stored. A backlog, even an empty one, has it placed too.
        insert or ignore into meta (name, value) select 'backlog', '[]' from threads limit 1;
    """)


@migrations()
def keep_the_results_of_tasks(db: Database) -> None:
    """What is already stored is signed and examined when it is next looked at."""
    db.executescript("""
        -- The bits of `Sign` for each event that has any, and the edition of the rules that signed each thread.
        create table signs (event integer primary key, bits integer) without rowid;
        create table signed (thread integer primary key, edition integer) without rowid;

        -- What examining a task found. It refers to events, and holds no trace text.
        create table task_results (
            task text primary key,
            recipe integer, revision integer,
            changed_from integer,    -- the lowest ord that indexing has changed since
            tests text, reasons integer,
            findings text,           -- JSON: the kind of each, by its id
            digest blob, pages blob
        );
        create index task_results_outdated on task_results (task) where changed_from not null;
        create trigger task_results_erased after delete on tasks
            begin delete from task_results where task = old.id; end;
    """)


@migrations()
def index_changes_by_file_name(db: Database) -> None:
    name = "lower(substr(path, length(rtrim(path, replace(replace(path, '/', ''), '\\', ''))) + 1))"
    db.execute(f"create index changes_by_name on changes ({name})")


@migrations()
def index_words_and_setbacks(db: Database) -> None:
    db.executescript(f"""
        -- For `find`: the words of each prompt, reply and refusal, as 32-bit digests of their stems.
        create table word_bags (thread integer, ord integer, event integer, words blob,
                                primary key (thread, ord, event)) without rowid;

        -- For `lessons`: each cause of each failed call, and each correction by a person.
        create table setbacks (
            thread integer, ord integer, event integer,
            cause integer,           -- a digest; 0 for a correction
            sort integer,
            lesson integer,          -- equal for those that count as one; null for a copy or a wrapper
            at integer, reply integer,
            retry integer,           -- the later try that worked
            fix integer,             -- the step that made it work
            lost_ms integer,
            stop integer,            -- the ord at which its requests end
            reach integer,           -- a change after this ord does not bear on it
            primary key (thread, ord, event, cause)
        ) without rowid;
        create table setback_spending (thread integer, ord integer, event integer, {_SPENDING},
                                       primary key (thread, ord, event, model, provider, tier, period, size))
                                       without rowid;

        -- Threads for which the above are yet to be made from stored text.
        create table unlearned (thread integer primary key);
        insert into unlearned (thread) select id from threads;
    """)


@migrations()
def index_stamps(db: Database) -> None:
    """Every command compares each file's stamp, and a row of `sources` with its parser's state fills a page."""
    db.execute("create index sources_stamps on sources (id, reader, recipe, stamp, offset)")


def _setting(name: str) -> str:
    return f"""(select json_extract(fields, '$.settings.{name}') as setting from setups
                where thread = e.thread and at <= e.at and setting not null order by at desc limit 1)"""
