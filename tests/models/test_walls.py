import pytest

from mainblock.models.metadata import read_declared
from mainblock.models.page.document import parse
from mainblock.models.page.walk import walk
from mainblock.models.stages.walls import MISSING, decide_wall

ROBOTS, REFUSAL, OUTAGE = "a check for robots", "a refusal", "an outage notice"
MENU = "".join(f'<li><a href="/{name}">{name}</a>' for name in ("Home", "News", "Sport", "Tides", "About"))
BLURB = "<p>The Harbour Post has covered the town, its boats and its weather since the first pier was built.</p>" * 8
STORY = "<p>The last plank was bolted down on a wet morning, and the harbour master walked to the end and back.</p>"


def bare(content):
    return f"<html><body>{content}</body></html>"


def framed(content):
    return (
        f"<title>Harbour Post</title><header><a href='/'>Harbour Post</a><nav><ul>{MENU}</ul></nav></header>"
        f"<main>{content}</main><aside><h3>About us</h3>{BLURB}</aside><div class='site-footer'>{BLURB}</div>"
    )


def wall_of(html):
    document = parse(html, "https://www.example.com/local/pier")
    declared = read_declared(document)
    verdict = decide_wall(walk(document), declared)
    return verdict.wall if verdict else None


WALLS = [
    (OUTAGE, "Down for maintenance. We will be back shortly."),
    (REFUSAL, "<h1>Access denied</h1>"),
    (
        ROBOTS,
        "<h1>Are you a robot?</h1><p>Our systems have seen more visits from your network than one reader could make,"
        " and so we have paused them for a moment.</p><p>Type the letters in the picture to continue to the story"
        " that you asked for.</p><form><img src='/c.png'><input name=captcha><button>Send</button></form>",
    ),
    (ROBOTS, "<h2>One more step</h2><p>Please complete the security check to see this page.</p>"),
    (ROBOTS, "<div>Checking your browser before you go on. This takes a few seconds.</div><p>Ray ID: <code>8f3</code>"),
    (ROBOTS, "<h3>安全验证</h3><p>系统检测到您的访问异常，请拖动滑块完成验证后继续访问。</p>"),
    (ROBOTS, "<h1>Подтвердите, что вы не робот</h1><p>С вашего адреса приходит много запросов. Повторите позже.</p>"),
    (ROBOTS, "<p>Bitte bestätigen Sie, dass Sie kein Roboter sind.</p>"),
    (ROBOTS, "<h1>로봇이 아닙니다</h1><p>계속하려면 아래 상자를 선택하세요.</p>"),
    (REFUSAL, "<h1>403 Forbidden</h1><p>You don't have permission to access this resource.</p>"),
    (
        REFUSAL,
        "<h1>Sorry, you have been blocked</h1><p>Ask the site owner.<p>Your IP: ::1<p>2025-03-18 10:02",
    ),
    (REFUSAL, "<h1>Error 429</h1><p>Too many requests. Wait a minute and try again.</p>"),
    (REFUSAL, "<div class='tip'>您的访问过于频繁，请稍后再试。</div>"),
    (REFUSAL, "<h1>Accès refusé</h1><p>Vous ne pouvez pas consulter cette page depuis votre réseau.</p>"),
    (REFUSAL, "<h2>Acceso denegado</h2><p>Inténtelo de nuevo más tarde.</p>"),
    (OUTAGE, "<h1>We'll be back soon!</h1><p>The site is undergoing maintenance until 5 March 2025, at about noon."),
    (OUTAGE, "<h1>503 Service Unavailable</h1><p>No server can answer just now.</p>"),
    (OUTAGE, "<h2>系统提示</h2><p>网站正在维护，暂时无法访问，敬请谅解。</p>"),
    (OUTAGE, "<h1>ただいまメンテナンス中です</h1><p>しばらくしてからアクセスしてください。</p>"),
    (OUTAGE, "<h1>Site em manutenção</h1><p>Volte mais tarde.</p>"),
    (MISSING, "<h1>404</h1><p>That page has sailed. Go back to the <a href='/'>home page</a>, or search.</p>"),
    (MISSING, "<h1>Well, this is awkward</h1><p>The page you were looking for could not be found.</p>"),
    (MISSING, "<h1>Oops! That page can’t be found.</h1><p>Nothing was found here. Try a search?</p>"),
    (MISSING, "<div>很抱歉，您访问的页面不存在或已被删除，5秒后自动跳转到首页。</div>"),
    (MISSING, "<h1>Seite nicht gefunden</h1><p>Vielleicht hilft Ihnen die Startseite weiter.</p>"),
    (MISSING, "<h1>Sayfa bulunamadı</h1>"),
    (MISSING, "<h1>الصفحة غير موجودة</h1><p>حاول مرة أخرى لاحقا.</p>"),
    (MISSING, "<h1>Sivua ei löytynyt</h1>"),
]

REAL_PAGES = [
    "<h1>Site maintenance</h1><p>Posted 3 March 2025</p><p>The catalogue is down for maintenance on Saturday.</p>",
    "<h1>Site maintenance</h1><p>The catalogue will be unavailable on Saturday. Sorry for the inconvenience.</p>",
    "<h1>Library catalogue closed on Saturday</h1><p>It is down for maintenance from nine until noon.</p>",
    "<h1>关于系统维护的通知</h1><p>系统将于周六升级，其间暂时无法访问，敬请谅解。</p><p>信息中心</p><p>2025年3月3日</p>",
    "<h1>网站正在升级</h1><p>发布时间：2025-03-03</p><p>新版网站下月上线，部分栏目暂时无法访问。</p>",
    "<h1>Wartungsarbeiten am Samstag</h1><p>Das Portal ist wegen Wartungsarbeiten von 9 bis 12 Uhr geschlossen.</p>",
    "<h1>サーバー停止のお知らせ</h1><p>土曜日に作業を予定しています。メンテナンス中はご利用いただけません。</p>",
    f"<h1>404 Not Found</h1><p>Page not found: try again, says every site.</p>{STORY * 16}",
    f"<h1>What a good 404 page says</h1><p>“Not found” is not enough. Link the home page.</p>{STORY * 7}",
    "<h1>404 Not Found</h1><p>This status code indicates that the resource could not be found.</p>",
    "<h1>403 Forbidden</h1><p>Sent for a key without permission to access a bucket.</p><pre>GET /b/pier</pre>",
    "<h1>Too many requests</h1><p>This occurs when a client passes its quota. It should try again later.</p>",
    "<h1>502 Bad Gateway</h1><p>该状态码表示网关收到了无效的响应，可稍后重试。</p>",
    "<h1>Access denied</h1><div>oona</div><div>2025-03-18 10:02</div><p>The share says forbidden since Monday.</p>",
    "<h1>Access denied</h1><p>I get this when I open the share as administrator. Any ideas?</p>",
    "<h1>Page not found</h1><div>oona, 2 days ago</div><p>Every link on my home page gives 404.</p>",
    "<h1>拒绝访问</h1><div>楼主</div><p>打开共享文件夹就提示无权访问，刷新也没用。</p>",
    "<h1>Zugriff verweigert</h1><div>Beiträge: 12</div><p>Auch als Administrator geht es nicht.</p>",
    "<h1>Missing hiker not found</h1><p>The search on the ridge was called off at dusk.</p>",
    "<h1>Forbidden City</h1><p>The palace opens at half past eight, and is closed on Mondays.</p>",
    f"<h1>Forbidden</h1>{STORY * 3}",
    "<h1>Route 404</h1><p>The bus leaves the pier every twenty minutes.</p>",
    "<h1>Ferry times</h1><p>The night boat is no longer available in winter.</p>",
    f"<h1>The pier</h1>{STORY}<form>Prove that you are human: solve the captcha. <input></form>",
    "<h1>Oak stool</h1><p>Three legs, oiled. Item 14042. Temporarily unavailable.</p>",
    "<h1>Just a moment with the harbour master</h1><p>She has ten minutes between boats, and spends them on tea.</p>",
]


@pytest.mark.parametrize("frame", [bare, framed])
@pytest.mark.parametrize(("kind", "content"), WALLS, ids=range(len(WALLS)))
def test_a_wall_is_known_alone_and_in_a_sites_frame(kind, content, frame):
    assert wall_of(frame(content)) == kind


@pytest.mark.parametrize("content", REAL_PAGES, ids=range(len(REAL_PAGES)))
def test_a_real_page_with_the_words_of_a_wall_is_none(content):
    assert wall_of(framed(content)) is None


def test_a_wall_may_say_what_it_is_only_in_its_title():
    assert wall_of("<title>Just a moment...</title><p>Wait while we look at your connection.</p>") == ROBOTS
