import asyncio

import pytest

import thence


def run(client, scenario):
    async def main():
        async with thence.aio.connect(client.address) as connection:
            await scenario(connection)

    asyncio.run(main())


def test_calls_streams_and_uploads(client, kb, examples):
    async def scenario(connection):
        handle = await connection.kb(kb.name)
        await handle.load(examples / "burglary.bif", progress=lambda *_: None)
        await asyncio.gather(*(handle.tell(f"n({number}).") for number in range(5)))
        assert await handle.revision == 6
        assert sorted([row["X"] async for row in handle.ask("n(X)")]) == list(range(5))
        assert (await handle.prove("n(3)")).verdict == "proved"
        answer = await handle.network("burglary").posterior(["Alarm"])
        assert answer["Alarm"] == kb.network("burglary").posterior(["Alarm"])["Alarm"]
        assert "burglary.bif" in [source.name for source in await handle.export()]

    run(client, scenario)


def test_errors_and_cancellation(client, kb):
    async def scenario(connection):
        with pytest.raises(thence.NotFound):
            await connection.kb("nowhere")
        handle = await connection.kb(kb.name)
        with pytest.raises(thence.InvalidInput, match="no_such"):
            await anext(handle.ask("no_such(1)"))
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(handle.ask("repeat, fail")), 0.2)
        looping = handle.ask("repeat, fail")
        asyncio.get_running_loop().call_later(0.1, looping.cancel)
        with pytest.raises(thence.Cancelled):
            await anext(looping)
        assert await anext(handle.ask("X = 1")) == {"X": 1}

    run(client, scenario)


def test_a_watch_has_begun_once_its_block_is_entered(client, kb):
    async def scenario(connection):
        async with (await connection.kb(kb.name)).watch() as commits:
            assert commits.revision == 0
            kb.tell("p.")
            assert (await anext(commits)).revision == 1

    run(client, scenario)


def test_a_local_server():
    async def main():
        async with thence.aio.local() as connection:
            await connection.create("kb")
            return await connection.knowledge_bases()

    assert asyncio.run(main()) == {"kb": 0}
