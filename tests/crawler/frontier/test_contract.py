"""What both back ends must do alike."""

import asyncio
import random
import threading
import time

import pytest

from mainblock.crawler.frontier.backend import Pass
from mainblock.crawler.frontier.policy import SET_ASIDE_AFTER_DEATHS, Frontier, Work
from mainblock.crawler.frontier.redis import RedisBackend
from mainblock.crawler.frontier.schedule import Manners
from mainblock.crawler.frontier.sqlite import SqliteBackend
from mainblock.pipelines.outages import ServiceError, Unavailable
from tests.support.servers import free_port

EASY = Manners(concurrency=1000)


class Member:
    """A worker's frontier, driven step by step."""

    def __init__(self, backend, manners=EASY, lease_seconds=60, signature="same", **how):
        self.frontier = Frontier(backend, manners, lease_seconds, patience=5)
        self.how = asyncio.run(self.frontier.join(Pass(f"pass-{random.random()}", "site", signature, {}), **how))
        self.frontier.ask.is_supplying = False

    def __getattr__(self, name):
        return getattr(self.frontier, name)

    def queue(self, *urls, host="a", priority=2):
        for url in urls:
            self.add(Work("p", url), url, host, priority)

    def turn(self, want=100):
        leases, self.reply = asyncio.run(self.exchange(want))
        return leases

    def urls(self, want=100):
        return [lease.work.url for lease in self.turn(want)]

    def finish(self):
        while True:
            for lease in self.turn():
                self.acknowledge(lease, amount=1)
            if self.reply.is_finished:
                return


@pytest.fixture(params=["sqlite", "redis"])
def backend(request, tmp_path):
    if request.param == "sqlite":
        return lambda crawl="crawl": SqliteBackend(tmp_path / "queue.db", crawl)
    url = request.getfixturevalue("redis_server").url
    return lambda crawl="crawl": RedisBackend(url, crawl)


def test_work_comes_once_by_priority_and_then_in_order(backend):
    one = Member(backend())
    one.queue("c", "d", "c")
    one.queue("a", "b", "d", priority=1)
    assert one.urls() == ["a", "b", "c", "d"]
    one.queue("a")
    assert one.urls() == []


def test_work_arrives_as_it_was_added(backend):
    one, work = Member(backend()), Work("s", 'http://例.cn/a b/"\\\n', 3, -77, "a note", 2)
    one.add(work, "key", "例.cn:81")
    assert [lease.work for lease in one.turn()] == [work]


def test_a_pass_ends_with_its_last_acknowledgement_and_not_before(backend):
    one, two = Member(backend()), Member(backend())
    one.queue("a")
    [lease] = one.turn()
    assert two.urls() == [] and not two.reply.is_finished
    one.queue("b")
    one.acknowledge(lease)
    one.turn(0)
    [last] = two.turn()
    assert not two.reply.is_finished
    two.acknowledge(last)
    two.turn(), one.turn()
    assert one.reply.is_finished and two.reply.is_finished
    assert (backend().status().done, backend().status().workers) == (2, 0)


def test_a_pass_does_not_end_while_its_founder_has_yet_to_supply_it(backend):
    _, second = Member(backend()), Member(backend())
    second.turn()
    assert (second.how, second.reply.is_finished) == ("joined", False)


def test_a_hosts_concurrency_holds_across_workers_and_spares_other_hosts(backend):
    one, two = (Member(backend(), Manners(concurrency=2)) for _ in range(2))
    one.queue("a1", "a2", "a3", "a4")
    first, _ = one.turn()
    two.queue("b1", host="b")
    assert two.urls() == ["b1"]
    one.fetched(first)
    one.turn(0)
    assert two.urls() == ["a3"]


def test_a_hosts_delay_holds_across_workers(backend):
    one, two = (Member(backend(), Manners(delay=30, concurrency=8)) for _ in range(2))
    one.queue("a1", "a2")
    one.queue("b1", "b2", host="b")
    assert sorted(one.urls()) == ["a1", "b1"]
    assert two.urls() == [] and 20 < two.reply.wait <= 30.01


def test_a_host_can_have_a_pace_of_its_own(backend):
    one = Member(backend())
    one.pace("a", delay=30), one.pace("b", concurrency=2), one.pace("c", pause=30)
    for host in "abc":
        one.queue(*(f"{host}{number}" for number in range(3)), host=host)
    assert sorted(one.urls()) == ["a0", "b0", "b1"]


def test_hosts_take_turns(backend):
    one = Member(backend())
    for host in "abc":
        one.queue(*(f"{host}{number}" for number in range(9)), host=host)
    assert sorted(one.urls(6)) == ["a0", "a1", "b0", "b1", "c0", "c1"]


def test_hosts_that_do_not_answer_get_one_request_each_and_never_all_slots(backend):
    one = Member(backend(), Manners(concurrency=4, slots=8))
    for host in [*map(str, range(60)), "well"]:
        one.queue(*(f"{host}-{number}" for number in range(4)), host=host)
    one.pace("well", pause=0.001)
    assert len({lease.entry.host for lease in one.turn(8)}) == len(one.in_hand) == 6
    one.schedule.answering.add("well")
    assert {url for _ in range(6) for url in one.urls(8 - len(one.in_hand))} == {"well-0", "well-1"}


def test_work_can_be_put_behind_all_other_work(backend):
    one = Member(backend())
    one.queue("a", priority=0), one.queue("b", priority=4)
    one.release(one.turn(1)[0], is_last=True)
    assert one.urls() == ["b", "a"]


def test_a_pass_is_stalled_when_only_hosts_that_are_away_have_work(backend):
    one = Member(backend())
    one.queue("a1"), one.queue("b1", host="b"), one.pace("a", pause=60), one.away.add("a")
    [lease] = one.turn()
    assert not one.is_stalled(one.reply)
    one.acknowledge(lease), one.turn()
    assert one.is_stalled(one.reply)


def test_a_death_is_not_counted_against_work_that_was_vouched_for(backend):
    one, two = Member(backend(), lease_seconds=0.01), Member(backend())
    one.queue("a", "b")
    one.vouch(one.turn()[0]), one.turn(0)
    time.sleep(0.03)
    assert sorted((lease.work.url, lease.entry.deaths) for lease in two.turn()) == [("a", 0), ("b", 1)]


@pytest.mark.parametrize(
    ("trouble", "remedy"),
    [
        (["CONFIG SET min-replicas-to-write 1"], "CONFIG SET min-replicas-to-write 0"),
        (["REPLICAOF 127.0.0.1 {closed}"], "REPLICAOF NO ONE"),
        (["CONFIG SET replica-serve-stale-data no", "REPLICAOF 127.0.0.1 {closed}"], "REPLICAOF NO ONE"),
    ],
)
def test_a_redis_in_a_failover_is_waited_for(redis_server, trouble, remedy):
    one = Member(RedisBackend(redis_server.url, "crawl"))
    one.queue("a")
    for command in trouble:
        redis_server.client.execute_command(*command.format(closed=free_port()).split())
    with pytest.raises(Unavailable):
        one.backend.write_note("name", b"value")
    threading.Timer(0.3, redis_server.client.execute_command, remedy.split()).start()
    assert [*one.urls(), *one.urls()] == ["a"]


def test_a_failure_is_retried_later_then_kept_and_can_be_queued_again(backend):
    one = Member(backend())
    one.queue("a")
    one.retry(one.turn()[0])
    assert one.urls() == [] and not one.reply.is_finished
    time.sleep(1.05)
    [lease] = one.turn()
    assert lease.entry.attempts == 1
    one.fail(lease, "status 500")
    one.turn()
    assert one.reply.is_finished and backend().status().failed == 1
    again = Member(backend(), retry_failed=True)
    assert (again.how, [(lease.work.url, lease.entry.attempts) for lease in again.turn()]) == ("reopened", [("a", 0)])


def test_a_living_worker_keeps_its_leases_and_a_silent_one_loses_them(backend):
    one, two = Member(backend(), lease_seconds=0.01), Member(backend())
    one.queue("a")
    one.turn()
    time.sleep(0.03)
    one.frontier.ask.lease_seconds = 60
    one.turn()
    assert two.urls() == []
    one.frontier.ask.lease_seconds = 0.01
    one.turn()
    time.sleep(0.03)
    assert [(lease.work.url, lease.entry.deaths) for lease in two.turn()] == [("a", 1)]


def test_a_page_that_kills_its_workers_is_set_aside_alone(backend):
    urls = ["killer", "b", "c", "d"]
    for _ in range(SET_ASIDE_AFTER_DEATHS):
        doomed = Member(backend(), lease_seconds=0.01)
        doomed.queue(*urls)
        while "killer" not in [lease.work.url for lease in doomed.in_hand.values()]:
            for lease in list(doomed.in_hand.values()):
                assert not lease.kills_workers
                doomed.acknowledge(lease)
            doomed.turn()
        doomed.turn(0)
        time.sleep(0.25)
    last, set_aside = Member(backend()), []
    while (leases := last.turn()) or not last.reply.is_finished:
        set_aside += [lease.work.url for lease in leases if lease.kills_workers]
        for lease in leases:
            last.acknowledge(lease)
    assert set_aside == ["killer"]


def test_a_worker_that_leaves_gives_its_work_back_without_blame(backend):
    one = Member(backend())
    one.queue("a")
    one.turn()
    one.frontier.ask.is_leaving = True
    one.turn(0)
    two = Member(backend())
    assert (two.how, [lease.entry.deaths for lease in two.turn()]) == ("resumed", [0])


def test_leases_whose_answer_was_lost_come_again(backend):
    one = Member(backend())
    exchange, lost = one.backend.exchange, []

    def lose_the_first_answer(*arguments):
        reply = exchange(*arguments)
        if not lost:
            lost.append(reply)
            raise Unavailable("no answer")
        return reply

    one.backend.exchange = lose_the_first_answer
    one.queue("a", "b")
    assert one.urls() == [] and len(lost[0].leases) == 2
    assert sorted(one.urls()) == ["a", "b"]


def test_a_cap_counts_the_pages_of_all_workers_and_then_hands_out_the_rest(backend):
    one, two = (Member(backend()) for _ in range(2))
    one.frontier.ask.cap = two.frontier.ask.cap = 3
    one.queue(*"abcdef")
    first, second = one.turn(2)
    [third] = two.turn()
    one.acknowledge(first, amount=1), one.acknowledge(second, amount=0), two.acknowledge(third, amount=1)
    [fourth] = one.turn()
    assert two.urls() == [] and not two.reply.is_capped
    one.pace("a", pause=60), one.acknowledge(fourth, amount=1)
    assert one.urls() == ["e", "f"] and one.reply.is_capped


def test_news_and_notes_reach_later_workers_but_not_the_next_pass(backend):
    one = Member(backend())
    one.announce("hello"), one.queue("a"), one.turn(0), one.backend.write_note("robots", b"\xff rules")
    two = Member(backend())
    two.finish()
    assert (list(two.news), two.backend.read_note("robots")) == (["hello"], b"\xff rules")
    three = Member(backend(), restart=True)
    three.queue("a")
    assert (three.urls(), list(three.news), three.backend.read_note("robots")) == (["a"], [], None)


def test_a_worker_knows_its_own_news_before_any_exchange(backend):
    one = Member(backend())
    one.announce("hello")
    assert (list(one.news), one.knows("hello"), one.knows("goodbye")) == ([], True, False)


def test_after_a_finished_pass_only_a_shared_crawl_has_latecomers(backend, monkeypatch):
    Member(backend()).finish()
    if backend().is_shared:
        assert Member(backend()).how == "late"
        monkeypatch.setattr("mainblock.crawler.frontier.policy.LATECOMER_SECONDS", 0)
    assert Member(backend()).how == "begun"


def test_workers_that_all_ask_for_a_restart_share_one_new_pass(backend):
    Member(backend()).finish()
    assert [Member(backend(), restart=True).how for _ in range(3)] == ["begun", "joined", "joined"]


def test_other_options_cannot_join_a_live_pass_but_replace_an_abandoned_one(backend):
    one = Member(backend())
    with pytest.raises(ServiceError, match="other input, options or models"):
        Member(backend(), signature="other")
    one.frontier.ask.is_leaving = True
    one.turn(0)
    assert Member(backend(), signature="other").how == "begun"
    with pytest.raises(ServiceError, match="restarted"):
        one.turn()


def test_crawls_do_not_meet_and_a_forgotten_one_is_never_taken_for_finished(backend):
    one, two = Member(backend("news")), Member(backend("news:pass"))
    one.queue("a"), two.queue("a")
    assert one.urls() == two.urls() == ["a"]
    assert backend("news").forget() and backend().crawl_names() == ["news:pass"]
    with pytest.raises(ServiceError, match="no longer has this crawl"):
        one.turn()


def test_forgetting_leaves_nothing_in_redis(redis_server):
    one = Member(RedisBackend(redis_server.url, "crawl"))
    one.queue(*map(str, range(50))), one.announce("hello")
    first, second, _ = one.turn(3)
    one.fail(first, "cause"), one.release(second, delay=60), one.turn(0)
    one.backend.forget()
    assert redis_server.client.keys() == []


def test_a_queue_of_a_newer_format_is_refused(backend, monkeypatch):
    Member(backend())
    monkeypatch.setattr("mainblock.crawler.frontier.backend.FORMAT", 0)
    with pytest.raises(ServiceError, match="has format 2"):
        backend().status()


@pytest.mark.parametrize("seed", range(3))
def test_random_workers_do_all_work_within_each_hosts_concurrency(backend, seed):
    chance, done = random.Random(seed), []
    members = [Member(backend(), Manners(concurrency=3)) for _ in range(3)]
    members[0].queue("0")
    while True:
        member = chance.choice(members)
        for lease in list(member.in_hand.values()):
            if (action := chance.random()) < 0.5:
                number = int(lease.work.url)
                for child in range(number * 2, min(number * 2 + 3, 150)):
                    member.queue(str(child), host="abc"[child % 3], priority=child % 5)
                member.acknowledge(lease), done.append(number)
            elif action < 0.8:
                (member.release if action < 0.6 else member.fetched)(lease)
        member.turn(chance.randrange(6))
        fetching = [lease.entry.host for each in members for lease in each.in_hand.values() if lease.is_fetching]
        assert all(fetching.count(host) <= 3 for host in "abc")
        if member.reply.is_finished:
            break
    assert sorted(done) == list(range(150))
