"""A decision log, and proposals with the entry that each runs into, if any. Written and labelled by a model.

The thresholds of `check` were chosen on TUNING. HELD_OUT has a log of its own and was written afterwards.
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


TUNING = Labelled(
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
