"""A decision log, and prompts that should and should not set off the prompt hook. All of it is model-labelled."""

# kind, title, why, rejected (option, reason), and prompts that run into the entry
LOG = [
    ("decision", "Cache prices in process", "One node serves all traffic, so an LRU in memory is enough.",
     [("Redis cache", "another service to run, and the network hop costs more than the query")],
     ["Let's add a Redis cache in front of the price lookup", "what about caching this in redis?",
      "I think we should bring in Redis to speed things up", "Could we put the product prices in Redis instead?"]),
    ("decision", "Keep orders in PostgreSQL", "Orders need transactions across several tables.",
     [("MongoDB", "no joins for the finance reports"), ("DynamoDB", "ties us to one vendor")],
     ["should we move the orders to mongo?", "Migrate the order store to MongoDB",
      "How about DynamoDB for this table", "I'd like to try dynamodb as the main database"]),
    ("decision", "Store money as integer cents", "Sums must be exact on invoices.",
     [("floats for amounts", "rounding errors added up to whole cents")],
     ["just use a float for the amount", "Change the invoice amount column to floating point",
      "Can money be a float here? It would be simpler", "represent amounts as floats in the new endpoint"]),
    ("decision", "Push updates with server-sent events",
     "Updates flow one way, and SSE passes corporate proxies.",
     [("WebSockets", "customers' proxies cut the connection"), ("polling every second", "too much load on the API")],
     ["Use a websocket for live order updates", "switch the notifications over to websockets",
      "why don't we just poll the API every second", "Let the client poll for updates"]),
    ("decision", "One deployable service", "Four developers cannot run a fleet.",
     [("splitting into microservices", "operations would eat the team"),
      ("Kubernetes", "far more than two hosts need")],
     ["Let's split billing out into its own microservice", "we should deploy this on k8s",
      "Write Kubernetes manifests for the app", "break the monolith up into microservices"]),
    ("decision", "Sessions live in signed cookies", "They can be revoked by rotating one key.",
     [("JWT in localStorage", "any injected script can read it")],
     ["store the JWT in localStorage after login", "Use JWTs for sessions",
      "keep the auth token in localStorage", "Switch authentication to JWT"]),
    ("dead-end", "Retrying failed webhooks inside the request", "Retries held workers until the pool ran dry.", [],
     ["add a retry loop to the webhook handler", "When a webhook fails, retry it right away",
      "Make webhook delivery retry three times in the request", "can we retry the failing webhooks inline?"]),
    ("dead-end", "Running the test suite in parallel with xdist", "Tests share one database and deadlock.", [],
     ["speed up CI by running the tests in parallel", "Add pytest-xdist",
      "let's parallelise the test suite", "Could the tests run concurrently?"]),
    ("dead-end", "Parsing supplier HTML with regular expressions", "Nested tables broke every pattern.", [],
     ["write a regular expression to pull prices from the supplier HTML", "parse the supplier page with a regex",
      "Use regular expressions for the HTML", "scrape that HTML using regex"]),
    ("constraint", "Customer data must stay in the EU",
     "The contract with our largest customer forbids US regions.", [],
     ["Replicate the customer data to a US region", "move the customer database out of the EU to save money",
      "back up customer data to us-east-1", "Can we host customer data outside the EU?"]),
    ("constraint", "The payment gateway allows 10 requests per second",
     "Above that it bans our address for an hour.", [],
     ["send all the requests to the payment gateway at once", "Raise the gateway rate to 50 requests per second",
      "Fire the payment gateway calls in parallel", "remove the throttle on gateway requests"]),
    ("constraint", "Invoices are never deleted", "Tax law requires keeping them for ten years.", [],
     ["add a job that deletes old invoices", "Purge invoices older than two years",
      "let users delete their invoices", "Remove cancelled invoices from the database"]),
    ("decision", "Write SQL by hand", "The reports need window functions.",
     [("Adopt an ORM such as SQLAlchemy", "generated queries were slow and hard to read")],
     ["Let's use an ORM for the new tables", "rewrite the queries with SQLAlchemy",
      "should we introduce sqlalchemy models", "An ORM would make this cleaner, please convert it"]),
    ("decision", "Background jobs use a database table", "Jobs commit together with the data that they concern.",
     [("Celery with RabbitMQ", "jobs ran before their transaction had committed"), ("Kafka", "far too heavy")],
     ["Set up Celery for the email jobs", "publish these events to Kafka",
      "use rabbitmq as the job queue", "I want to move background jobs to celery"]),
    ("decision", "The public API is REST", "Partners integrate with curl.",
     [("GraphQL", "partners could write queries that we cannot bound")],
     ["Add a GraphQL endpoint for partners", "expose orders through graphql",
      "What if the mobile app talked GraphQL?", "replace the REST API with GraphQL"]),
    ("decision", "Migrations run as a release step", "Two instances starting together raced.",
     [("run migrations on application startup", "instances raced and corrupted the schema")],
     ["run the migrations automatically when the app starts", "Apply migrations at startup",
      "call migrate() on startup so nobody forgets", "have the application run pending migrations on boot"]),
]  # fmt: skip

ORDINARY = """\
Fix the typo in the README
run the tests
Why is this test failing?
Add a docstring to the parse function
rename the variable to something clearer
What does this module do?
commit this and push
Add a column for the customer's phone number
Show me the last five orders
Write a unit test for the price formatter
The login page has a broken link, please fix it
Update the changelog for the release
explain how the cache key is built
Add logging to the webhook handler
Make the invoice PDF use the new logo
Refactor the payment module into smaller functions
Can you review my diff?
bump the version to 2.4.0
Add pagination to the orders endpoint
Why does the build take so long?
thanks, that works
continue
Sort the imports
Create a migration that adds an index on email
The request returns a 500 when the body is empty
Let's add a dark mode to the settings page
Use a dataclass here instead of a dict
Move the helpers into their own file
Write the SQL for monthly revenue
delete the unused CSS
Translate the error messages into German
How do I run the application locally?
Add a test for failed logins
We should validate the email address on sign-up
The HTML template is missing a closing tag
Show the amount next to each line item
Make the customer list searchable
Format the dates as ISO 8601
Remove the debug print statements
Upgrade pytest to the latest version
Split this function in two
Add type hints to the supplier client
What time zone are the timestamps in?
Let's add a health check endpoint
Summarise what we did today
Try again with a smaller batch size
Send a welcome email after registration
Document the public API
The tests pass locally and fail in CI
Store the user's language in their profile
Add an invoice number to the confirmation email
Could you make the error message friendlier?
Find where the session cookie is set
Write a script that counts lines of code
Revert the last commit
Use the existing helper for this
Add a spinner while the data loads
Check whether the job finished
Make the table sortable by price
Is there dead code in this package?""".splitlines()

# Written after the weights were fixed, about another kind of project.
OTHER_LOG = [
    ("decision", "Keep state in plain React context", "The app has three screens.",
     [("redux", "boilerplate outweighed the benefit"), ("MobX observables", "nobody on the team knows it")],
     ["Let's manage the cart with Redux", "would mobx make this simpler?", "install redux toolkit and create a store"]),
    ("decision", "Bundle with Vite", "Cold starts take under a second.",
     [("webpack with a custom config", "rebuilds took 40 seconds")],
     ["switch the build back to webpack", "I need a webpack loader for SVGs, set it up", "go with Webpack 5"]),
    ("dead-end", "Compressing images on the device before upload", "Old phones ran out of memory.", [],
     ["compress the photo on the phone before we upload it", "Add client-side image compression to the upload",
      "shrink images on device to save bandwidth"]),
    ("constraint", "The app must work offline", "Field staff have no signal for days.", [],
     ["drop offline support to simplify sync", "require a network connection on launch",
      "remove the offline mode"]),
    ("constraint", "No GPL dependencies", "Legal will not approve copyleft code in the shipped binary.", [],
     ["add this GPL library for charts", "use ffmpeg, it's GPL but that should be fine",
      "pull in a copyleft dependency"]),
    ("decision", "Identify rows by ULID", "They sort by time and can be made offline.",
     [("auto-increment integer ids", "devices cannot create them offline")],
     ["make the id an auto-increment column", "Use incrementing integers for the primary key",
      "why not plain integer ids?"]),
    ("dead-end", "Fixing the flaky login test with sleeps", "It hid a real race in the token refresh.", [],
     ["add a sleep to the flaky login test", "just sleep two seconds so the test stops flaking",
      "the login test is flaky, put a sleep before the assert"]),
    ("decision", "Log with structlog", "Operations parse the logs as JSON.",
     [("print statements", "no levels and no structure"),
      ("Sentry breadcrumbs as the log", "sampled, so lines go missing")],
     ["add print statements for logging", "send our logs to Sentry instead", "log it with a print statement"]),
]  # fmt: skip
