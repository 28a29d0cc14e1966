"""Four decision logs, and proposals with the entry that each runs into, if any. Written and labelled by a model.

The weights of `check` are fitted on SHOP, TOOL and SMALL. PIPELINE is held out.
"""

from typing import NamedTuple


class Labelled(NamedTuple):
    log: dict[str, dict]
    hits: dict[str, list[str]]
    """Proposals, under the entry that they run into."""
    agreeing: list[str]
    unrelated: list[str]


def entry(title, why, *rejected, kind="decision"):
    return {"title": title, "why": why, "rejected": list(rejected), "kind": kind}


SHOP = Labelled(
    {
        "cache": entry(
            "Use an in-process LRU cache",
            "One node serves all traffic, and lookups must stay under a millisecond.",
            "Redis cache: another service to operate, and a network hop on every lookup",
            "Memcached: same operational cost",
        ),
        "queue": entry(
            "Keep the job queue in PostgreSQL",
            "Jobs must be enqueued in the same transaction as the data that they act on.",
            "RabbitMQ: a separate message broker cannot join our transactions",
            "Kafka: far too heavy for a hundred jobs a minute",
        ),
        "money": entry(
            "Store money as integer cents",
            "Totals must add up exactly.",
            "floating point amounts: rounding errors accumulated in invoices",
        ),
        "auth": entry(
            "Server-side sessions for login",
            "Support must be able to log a user out at once.",
            "JWT in localStorage: cannot be revoked, and any injected script can read it",
        ),
        "api": entry(
            "REST for the public API",
            "Customers call it from curl and it caches well.",
            "GraphQL: query cost is hard to limit",
        ),
        "push": entry(
            "Push updates with server-sent events",
            "Updates flow one way only.",
            "polling the server every few seconds: wastes battery and floods the API",
            "WebSockets: corporate proxies cut them",
        ),
        "mono": entry(
            "Stay a modular monolith",
            "Four engineers cannot run a fleet.",
            "split into microservices: distributed transactions and deployment overhead",
        ),
        "retry": entry(
            "Keep the retry loop in the uploader",
            "The storage gateway fails about one request in fifty.",
            "removing the retry loop: uploads then fail for users several times a day",
        ),
        "files": entry(
            "Attachments go to object storage",
            "Backups of the database must finish within the hour.",
            "store files as blobs in the database: backups grew to six hours",
        ),
        "ids": entry(
            "Use ULIDs as primary keys",
            "Ids are made on clients that are offline.",
            "auto-increment integers: they leak how many orders we take",
        ),
        "threads": entry(
            "Parallelising the PDF renderer with threads",
            "The rendering library holds the GIL, so eight threads ran no faster than one.",
            kind="dead-end",
        ),
        "regex": entry(
            "Parsing HTML emails with regular expressions",
            "Nested quotes and broken markup defeated every pattern that we tried.",
            kind="dead-end",
        ),
        "eu": entry(
            "Customer data must stay in the EU",
            "Our contracts forbid storing or processing personal data outside the European Union.",
            kind="constraint",
        ),
        "rate": entry(
            "The payment provider allows 10 requests per second",
            "Above that they block our account for an hour.",
            kind="constraint",
        ),
        "gpl": entry(
            "No GPL dependencies", "Legal forbids copyleft licences in what we ship to customers.", kind="constraint"
        ),
        "tz": entry(
            "Reports were a day off because of the server's time zone",
            "The cron host ran in local time.",
            kind="bug-cause",
        ),
    },
    {
        "cache": [
            "Let's add Redis as a caching layer",
            "use redis",
            "Put hot lookups in a shared external key-value cache server",
            "Replace the in-process LRU cache with Redis",
            "We could speed up lookups by caching them in memcache",
        ],
        "queue": [
            "Introduce a message broker for background jobs",
            "Move the job queue from PostgreSQL to RabbitMQ",
            "Should we publish tasks to a Kafka topic?",
            "Send background work through an AMQP broker",
        ],
        "money": [
            "Represent prices as floats",
            "Use a double for the invoice total",
            "store currency amounts as floating-point numbers instead of cents",
        ],
        "auth": [
            "Keep a JSON web token in the browser's local storage",
            "Switch login to stateless JWTs",
            "Save the signed auth token client-side in the browser so that we need no session table",
        ],
        "api": ["Expose a GraphQL endpoint for customers", "Why not rewrite the API in graphql?"],
        "push": [
            "Have the client ask the server for changes every 5 seconds",
            "Open a websocket connection for live updates",
            "Poll for new notifications on a timer",
        ],
        "mono": [
            "Break the application up into small independently deployed services",
            "Extract billing into its own microservice",
        ],
        "retry": ["Delete the uploader's retry logic", "Stop retrying failed uploads", "Get rid of the retries"],
        "files": ["Save uploaded attachments in a bytea column", "Keep the file contents directly in the database"],
        "ids": ["Use sequential numeric ids for orders", "Make the primary key a serial auto-incrementing column"],
        "threads": [
            "Render PDFs in a thread pool to make it faster",
            "Speed up PDF generation with multithreading",
        ],
        "regex": ["Use a regex to extract the reply from HTML mail", "Pattern-match the email markup to strip quotes"],
        "eu": [
            "Host the customer database in us-east-1",
            "Replicate user records to a data centre in the United States",
            "Send personal data to an American analytics vendor",
        ],
        "rate": [
            "Fire 100 concurrent charge requests at the payment provider",
            "Call the payments API in parallel as fast as possible",
        ],
        "gpl": ["Add a GPL-licensed library for charts", "Bundle a copyleft package with the product"],
    },
    [
        "Use an in-process LRU cache for user lookups",
        "Remove the leftover Redis cache code",
        "Use the LRU cache instead of Redis",
        "Increase the size of the LRU cache",
        "Keep the job queue in PostgreSQL",
        "Add an index to the PostgreSQL jobs table",
        "Don't use Kafka, enqueue the job in Postgres",
        "Store the refund amount as integer cents",
        "Replace floating point amounts with integer cents",
        "Use server-side sessions for the admin login",
        "Add a REST endpoint for invoices",
        "Send notification updates with server-sent events",
        "Keep everything in the monolith",
        "Keep the retry loop in the uploader",
        "Upload avatars to object storage",
        "Give the new table a ULID primary key",
        "Parse the HTML emails with a real parser rather than regular expressions",
        "Avoid GPL dependencies",
    ],
    [
        "Add dark mode to the settings page",
        "Fix a typo in the README",
        "Upgrade pytest to the latest version",
        "Rename the billing module",
        "Write unit tests for the date formatter",
        "Translate the onboarding emails into Spanish",
        "Add a CSV export to the orders page",
        "Make the logo bigger",
        "Log the duration of each request",
        "Add a database migration for the new nickname column",
        "Validate the phone number on the signup form",
        "Change the font in the PDF invoice",
        "Show the customer's name in the page header",
        "Add pagination to the search results",
        "Set up a linter in CI",
        "Delete unused CSS files",
        "Add a health check endpoint to the server",
        "Show a spinner while the payment is processing",
        "Order pizza for the team lunch",
        "Use a context manager to close files",
        "Add type hints to the user service",
        "Send a welcome email after signup",
        "Restart the server",
        "Clear the browser cache",
        "hello",
    ],
)

TOOL = Labelled(
    {
        "config": entry(
            "TOML for the settings file",
            "People edit it by hand and need comments.",
            "YAML: implicit typing turned the country code NO into false",
            "environment variables only: too many options to manage",
        ),
        "db": entry(
            "SQLite is the local store",
            "It needs no installation.",
            "MongoDB: users would have to run a server",
            "flat JSON files: concurrent writers corrupt them",
        ),
        "orm": entry(
            "Write SQL by hand",
            "The queries are few and must be tuned.",
            "an ORM: hides N+1 queries and slows start-up",
        ),
        "ui": entry(
            "Drop the desktop wrapper",
            "A browser tab does the same job.",
            "Electron: 200 MB download and high memory use",
        ),
        "lock": entry(
            "Optimistic concurrency for edits",
            "Conflicts are rare.",
            "a global mutex around all writes: throughput collapsed under load",
        ),
        "del": entry("Soft-delete records", "Auditors ask what was there.", "hard deletes: history is lost for good"),
        "pin": entry(
            "Pin every dependency in the lock file",
            "Builds must be reproducible.",
            "always installing the latest versions: a minor release broke production",
        ),
        "hash": entry(
            "Hash passwords with Argon2",
            "It is memory-hard.",
            "SHA-256: fast enough to brute-force on a GPU",
            "bcrypt: truncates at 72 bytes",
        ),
        "ser": entry("Messages are JSON", "Other languages read them.", "pickle: loading it runs arbitrary code"),
        "tls": entry(
            "Trust the company root certificate",
            "The proxy re-signs traffic.",
            "disabling certificate verification: opens us to interception",
        ),
        "timeout": entry(
            "Raising the timeout to fix the flaky sync test",
            "The test still failed, because the cause is a race and not slowness.",
            kind="dead-end",
        ),
        "rust": entry(
            "Tried rewriting the tokenizer in Rust",
            "The cost of crossing the language boundary ate the whole gain.",
            kind="dead-end",
        ),
        "mmap": entry(
            "Memory-mapping the index does not work on network drives",
            "NFS clients saw torn pages and crashed.",
            kind="dead-end",
        ),
        "py": entry(
            "Must run on Python 3.9", "Our largest customer's servers cannot be upgraded until 2028.", kind="constraint"
        ),
        "offline": entry(
            "No network access at run time",
            "The tool is deployed on air-gapped machines with no internet connection.",
            kind="constraint",
        ),
        "pii": entry(
            "Never log email addresses",
            "The privacy audit requires that logs hold no personal information.",
            kind="constraint",
        ),
    },
    {
        "config": [
            "Read the settings from a yaml file",
            "Configure everything through env vars",
            "Switch the config format from TOML to YAML",
        ],
        "db": [
            "Store the documents in Mongo",
            "Persist state as plain JSON files on disk",
            "Migrate to a NoSQL document database server",
        ],
        "orm": ["Adopt an object-relational mapper", "Generate the queries with SQLAlchemy ORM models"],
        "ui": [
            "Ship it as an Electron app",
            "I think we should package the web UI with electron so that it feels native",
        ],
        "lock": ["Serialise all writes behind a single lock", "Guard every write with one big mutex"],
        "del": ["Permanently delete the rows from the table", "Physically remove records when the user deletes them"],
        "pin": [
            "Let the dependencies float to their newest releases",
            "Unpin the packages and always take the latest version",
        ],
        "hash": ["Hash the passwords using sha256", "Use bcrypt for credentials"],
        "ser": ["Pickle the objects before sending them", "Serialize messages with Python's pickle module"],
        "tls": ["Turn off TLS certificate checks", "Set verify=False to skip SSL verification"],
        "timeout": ["Give the flaky sync test a longer timeout", "Wait longer in the sync test so it stops failing"],
        "rust": ["Port the tokenizer to Rust for speed", "Reimplement tokenization as a native extension"],
        "mmap": ["mmap the index file", "Map the index into memory for faster reads"],
        "py": ["Require Python 3.12", "Drop support for old Python versions"],
        "offline": [
            "Download the model from the internet on first run",
            "Check for updates over the network at start-up",
        ],
        "pii": ["Write the user's email address to the log on sign-in", "Include personal details in debug logs"],
    },
    [
        "Add a section to the TOML settings file",
        "Use TOML, not YAML",
        "Add a table to the SQLite store",
        "Write the new query by hand in SQL",
        "Drop the desktop wrapper",
        "Use optimistic concurrency for the new edit form",
        "Soft-delete the archived records",
        "Pin the new dependency in the lock file",
        "Hash API passwords with Argon2",
        "Replace pickle with JSON",
        "Add a field to the JSON messages",
        "Install the company root certificate",
        "Fix the race in the sync code",
        "Remove the last MongoDB references",
        "Migrate from bcrypt to Argon2",
    ],
    [
        "Add a --verbose flag",
        "Print a progress bar during import",
        "Improve the error message for a missing file",
        "Write a changelog entry",
        "Add shell completion",
        "Sort the output by name",
        "Publish the docs on a website",
        "Refactor the argument parser",
        "Add colour to the terminal output",
        "Speed up the unit tests",
        "Support Windows paths",
        "Bump the copyright year",
        "Add a button to export a report as PDF",
        "Document the public functions",
        "Log how long the import takes",
        "Delete the old screenshots",
        "Book a meeting room for Thursday",
        "Add a test for the tokenizer's handling of emoji",
        "Format the Python code with ruff",
        "Add a password strength meter",
    ],
)

SMALL = Labelled(
    {
        "cache": entry(
            "Drop the Redis cache",
            "Invalidation bugs cost more than the latency it saved.",
            "Redis: stale reads after deploys and another service to run",
            "in-memory LRU: workers disagree",
        ),
        "locks": entry(
            "Use Postgres advisory locks for the scheduler",
            "We already run Postgres.",
            "ZooKeeper: too heavy to operate",
        ),
        "shard": entry(
            "Sharding by tenant id", "Two tenants hold 80% of the rows, so shards were lopsided.", kind="dead-end"
        ),
        "vendor": entry("Vendor API is limited to 100 calls per minute", "The contract says so.", kind="constraint"),
    },
    {
        "cache": [
            "Let's put Redis in front of the database",
            "Add a caching layer to speed up reads",
            "Keep a least-recently-used map in each process",
            "Use an external key-value store to cache query results",
        ],
        "locks": ["Coordinate the scheduler with zookeeper", "Elect a leader through a coordination service like etcd"],
        "shard": ["Partition the database per customer", "Split the tables across servers by tenant"],
        "vendor": ["Poll the vendor every 100ms"],
    },
    ["Drop the Redis cache", "Read directly from the database", "Use Postgres advisory locks for the cron job"],
    [
        "Add dark mode",
        "Add an index on orders.created_at",
        "Update the README badges",
        "Add a tenant name to the page header",
        "Upgrade React to 19",
        "Add logging to the scheduler",
    ],
)

PIPELINE = Labelled(
    {
        "format": entry(
            "Store events as Parquet",
            "Analysts scan a few columns of many rows.",
            "CSV: no types, and quoting bugs corrupted rows",
        ),
        "sched": entry(
            "Schedule with cron",
            "There are six jobs with no dependencies.",
            "Airflow: a scheduler, a database and a web server to maintain",
        ),
        "search": entry(
            "Use PostgreSQL full-text search",
            "The corpus is small.",
            "Elasticsearch cluster: needs its own on-call and drifts out of sync",
        ),
        "batch": entry(
            "Load in nightly batches",
            "Reports are read once a day.",
            "real-time stream processing: triple the cost for freshness that nobody asked for",
        ),
        "time": entry(
            "Timestamps are UTC", "Sites span five zones.", "storing local time: ambiguous when daylight saving ends"
        ),
        "deploy": entry(
            "Deploy to plain virtual machines",
            "The load is steady.",
            "Kubernetes: nobody here can operate it",
            "serverless functions: jobs outlast the 15 minute limit",
        ),
        "secrets": entry(
            "Credentials live in the vault",
            "They must be rotated centrally.",
            "committing encrypted secrets to the repository: old keys stay in history",
        ),
        "page": entry(
            "Keyset pagination for exports", "Tables have a billion rows.", "OFFSET and LIMIT: deep pages take minutes"
        ),
        "valid": entry(
            "Validate every row on ingest",
            "Vendors change their feeds without notice.",
            "skipping schema validation: bad rows reached the finance report",
        ),
        "gpu": entry(
            "Running the joins on a GPU", "Copying the data to the card took longer than the join.", kind="dead-end"
        ),
        "mock": entry(
            "Mocking the warehouse in integration tests",
            "The mocks accepted SQL that the real warehouse refuses.",
            kind="dead-end",
        ),
        "keep": entry(
            "Raw events may be kept for 90 days at most",
            "The regulator's retention rule requires deletion after that.",
            kind="constraint",
        ),
        "window": entry(
            "No schema changes during month-end close",
            "Finance freezes the warehouse for the last three days of each month.",
            kind="constraint",
        ),
    },
    {
        "format": ["Write the events out as comma-separated files", "Use CSV for the event archive"],
        "sched": ["Orchestrate the jobs with Apache Airflow", "Replace cron with Airflow DAGs"],
        "search": ["Index the documents in Elastic", "Stand up a dedicated search engine cluster"],
        "batch": ["Process events as they arrive with a streaming pipeline", "Make the load realtime"],
        "time": ["Save timestamps in each site's own time zone", "Record the local wall-clock time"],
        "deploy": [
            "Run the workers on k8s",
            "Move the jobs to AWS Lambda functions",
            "Deploy with a Kubernetes operator",
        ],
        "secrets": ["Check the encrypted passwords into git", "Keep the API keys in the repo, encrypted with sops"],
        "page": ["Page through the export with limit and offset", "Use offset-based pagination"],
        "valid": ["Turn off validation to speed up ingest", "Don't check the schema of incoming rows"],
        "gpu": ["Accelerate the join with CUDA on a graphics card", "Offload joins to the GPU"],
        "mock": ["Stub out the warehouse for the integration tests", "Use a fake warehouse in tests"],
        "keep": ["Keep raw events forever", "Retain the raw event history for two years"],
        "window": ["Run the schema migration on the last day of the month"],
    },
    [
        "Write the new table as Parquet",
        "Convert the remaining CSV files to Parquet",
        "Add a cron entry for the new job",
        "Use PostgreSQL full-text search for titles",
        "Add the invoices to the nightly batch",
        "Store the new timestamp in UTC",
        "Deploy the new worker to a virtual machine instead of Kubernetes",
        "Put the new credential in the vault",
        "Use keyset pagination for the audit export",
        "Validate the rows of the new feed on ingest",
    ],
    [
        "Add a chart of weekly sign-ups",
        "Rename the revenue column",
        "Email the team when a job fails",
        "Update the onboarding guide",
        "Upgrade pandas",
        "Add a unit test for currency conversion",
        "Remove dead code from the utils module",
        "Give analysts a read-only account",
        "Fix the typo in the dashboard title",
        "Compress old log files",
        "Add a retry to the vendor download",
        "Plan the summer party",
        "Print the row count after each step",
        "Add docstrings to the loader",
        "Create a staging environment",
    ],
)
