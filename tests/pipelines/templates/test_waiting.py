"""The waiting room, with a keeper that only notes what it is asked to learn from."""

import asyncio
import random

from mainblock.models.site import SAMPLE_PAGES
from mainblock.pipelines.templates.waiting import MOST_SITES, Call, Guest, WaitingRoom


class Keeper:
    def __init__(self, chance):
        self.chance, self.samples, self.revisions = chance, [], {}

    def revision(self, site):
        return self.revisions.get(site, 0)

    async def learn(self, site, observations):
        await dawdle(self.chance)
        self.samples.append((site, [int(each) for each in observations]))
        self.revisions[site] = self.revision(site) + 1
        self.on_change(site)
        return True


async def dawdle(chance):
    for _ in range(chance.randrange(20)):
        await asyncio.sleep(0)


async def run(sites, seed):
    """Every third page fits no layout, and the others fit the first. Gives the samples, and the most pages seated."""
    chance, seated = random.Random(seed), [0]
    room = WaitingRoom(keeper := Keeper(chance), patience=None)

    async def visit(number, site):
        guest = Guest(site, 0, lambda is_seated: seated.append(seated[-1] + (1 if is_seated else -1)))
        await room.enter(guest)
        call = Call.AGAIN
        while call is Call.AGAIN:
            revision = keeper.revision(site)
            await dawdle(chance)
            if revision and number % 3:
                break
            if revision == keeper.revision(site):
                call = await room.wait(guest, b"%d" % number, 0)
        room.leave(guest)

    tasks = [asyncio.create_task(visit(number, site)) for number, site in enumerate(sites)]
    while unfinished := sum(not task.done() for task in tasks):
        if unfinished == seated[-1]:
            room.flush()
        await asyncio.sleep(0)
    await asyncio.gather(*tasks)
    return keeper.samples, max(seated)


def test_the_samples_follow_from_the_order_of_the_input_whatever_the_timing():
    sites = random.Random(0).choices(["a", "b", "c", "d"], [8, 4, 2, 1], k=500)
    samples = [asyncio.run(run(sites, seed))[0] for seed in range(5)]
    assert all(each == samples[0] for each in samples)
    first_of_a = [number for number, site in enumerate(sites) if site == "a"][:SAMPLE_PAGES]
    assert samples[0][0] == ("a", first_of_a) and len(samples[0]) > 4


def test_dozens_of_sites_among_countless_lone_hosts_get_templates_while_few_pages_wait():
    sites = [f"site {number // 2 % 36}" if number % 2 else f"host {number}" for number in range(72 * SAMPLE_PAGES)]
    samples, most_seated = asyncio.run(run(sites, 0))
    assert sorted(len(pages) for _, pages in samples) == [SAMPLE_PAGES] * 36
    assert most_seated <= 36 * SAMPLE_PAGES + MOST_SITES
