"""Quotas, erasure, the memory switch and the security log."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from engrain.errors import OverQuota
from engrain.store.caller import Caller
from engrain.store.tables import metadata
from tests.support.refusals import refused


def everything_stored(team):
    with team.runtime.database.read(Caller()) as db:
        return str([db.execute(table.select()).all() for table in metadata.tables.values()]).lower()


def test_quotas_count_personal_items_and_spare_local_use(team, admin, member):
    assert (admin.workspace_get()["user_quota"], admin.workspace_get()["workspace_quota"]) == (1000, 20_000)
    admin.workspace_update(user_quota=2, workspace_quota=3)
    first, second = (member.memory_save(content=text, about=["A", "B"], project="P") for text in ("One", "Two"))
    with refused("over_quota", "quota of 2"):
        member.memory_save(content="Three")
    assert member.memory_save(content="Two", project="P")["status"] == "duplicate"
    member.memory_update(id=second["id"], content="Two, edited")
    admin.memory_save(content="Mine")
    with refused("over_quota", "workspace"):
        admin.memory_save(content="Also mine")
    admin.memory_save(content="The company's", scope="organization")
    member.memory_forget(id=first["id"])
    member.memory_save(content="Three")
    assert team.local.memory_save(content="Local")["status"] == "saved"


def test_parallel_saves_cannot_overrun_a_quota(admin, member):
    admin.workspace_update(user_quota=3)

    def save(number):
        with suppress(OverQuota):
            member.memory_save(content=f"Note {number}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(save, range(8)))
    assert len(member.finds()) == 3


def test_erasing_one_users_memory_leaves_the_others(team, admin, member, author):
    for user, word in ((member, "quokka"), (author, "walrus")):
        for number in range(3):
            user.memory_save(content=f"The {word} number {number}", about=f"{word} club", key=f"{word}-{number}")
    result = admin.user_erase(user="Mia")
    assert result["erased"] == 3
    assert (member.finds(), len(author.finds("walrus"))) == ([], 3)
    assert "quokka" not in everything_stored(team) + str(result)
    with refused("invalid_argument"):
        admin.user_erase(user=" ")


def test_removing_a_user_erases_theirs_there_and_deleting_the_account_everywhere(team, admin):
    admin.workspace_create(name="labs")
    user = team.add("Zebedee", "editor")
    team.add("Zebedee", workspace="labs")
    user.memory_save(content="A quokka here")
    user.within("labs").memory_save(content="A walrus there")
    gift = user.memory_save(content="For everyone", scope="organization")["id"]
    token = user.token_create()["token"]

    admin.user_remove(user="Zebedee")
    assert "quokka" not in everything_stored(team)
    assert user.finds() == ["A walrus there"]
    admin.account_delete(user="Zebedee")
    assert not any(word in everything_stored(team) for word in ("walrus", "zebedee"))
    assert admin.memory_get(id=gift)["saved_by"] == "deleted user"
    with refused("unauthenticated"):
        team.holder_of(token)


def test_erasing_a_company_record_takes_the_names_that_only_it_mentioned(team, editor):
    doomed = editor.memory_save(content="We are buying them", scope="organization", about=["Initech", "Legal"])
    editor.memory_save(content="Ask them first", scope="organization", about="Legal")
    editor.company_erase(id=doomed["id"])
    assert "initech" not in everything_stored(team)
    assert editor.finds(about="Legal") == ["Ask them first"]


def test_text_that_the_company_did_not_take_can_be_erased(team, admin, author):
    waiting = author.memory_save(content="A quokka", scope="organization", about="Quokka club")
    amended = author.memory_update(id=waiting["id"], content="Two quokkas")
    admin.review_erase(id=amended["proposal_id"])
    assert "quokka" not in everything_stored(team)
    shared = author.share(id=author.memory_save(content="A walrus")["id"])
    admin.review_reject(ids=[shared["proposal_id"]], reason="No walrus")
    admin.user_erase(user="Cam")
    assert "walrus" not in everything_stored(team)


def test_switching_memory_off_hides_it_keeps_it_and_still_erases(team, admin, member, author):
    admin.folder_create(path="Board")
    admin.folder_limit(folder="Board", roles=[])
    admin.memory_save(content="Board minutes", scope="organization", folder="Board")
    for user in (member, author, admin):
        user.memory_save(content="My note")

    admin.workspace_update(memory=False)
    assert admin.over_mcp().offered() == set()
    assert not {"memory_search", "folder_list", "folder_open", "review_list", "share"} & admin.offered()
    assert admin.user_erase(user="Cam")["erased"] == admin.memory_erase_all(confirm=True)["erased"] == 1
    admin.workspace_update(memory=True)
    assert (member.finds(), author.finds(), admin.finds()) == (["My note"], [], ["Board minutes"])


def test_the_security_log_records_every_kind_of_change_and_no_content(admin, author):
    admin.folder_create(path="Quokka plans", description="About the quokka")
    admin.folder_limit(folder="Quokka plans", roles=[])
    admin.user_update(users=["Cam"], access="default")
    admin.workspace_update(default_access="contribute")
    one, other = (author.memory_save(content=f"Quokka {n}", scope="organization")["proposal_id"] for n in range(2))
    admin.review_approve(ids=[one])
    admin.review_reject(ids=[other], reason="No quokka")
    token = author.token_create(name="quokka")
    admin.token_revoke(id=token["id"])
    author.memory_forget(id=author.memory_save(content="My quokka", about="Quokka")["id"])

    page = admin.security_log(limit=8)
    assert [(event["event"], event["actor"]) for event in reversed(page["events"])] == [
        ("KNOWLEDGE_FOLDER_ACCESS_CHANGED", "Ada"),
        ("MEMORY_ACCESS_CHANGED", "Ada"),
        ("MEMORY_SETTINGS_CHANGED", "Ada"),
        ("PROPOSAL_APPROVED", "Ada"),
        ("PROPOSAL_REJECTED", "Ada"),
        ("TOKEN_CREATED", "Cam"),
        ("TOKEN_REVOKED", "Ada"),
        ("MEMORY_ERASED", "Cam"),
    ]
    assert "quokka" not in str(page).lower() and token["token"] not in str(page)
    assert len(admin.security_log(cursor=page["next_cursor"])["events"]) == 4
    assert "security_log" not in author.offered()
