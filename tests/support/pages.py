"""One story in several languages, and the layouts that sites of different ages would give it."""

from typing import NamedTuple

from mainblock import extract
from mainblock.models.page.document import parse
from mainblock.models.page.walk import walk

URL = "https://www.example.org/news/2025/03/18/4821.html"


class Story(NamedTuple):
    title: str
    body: list[str]
    menu: list[str]
    others: list[str]  # the headlines of other stories
    footer: str


def _story(title, body, menu, others, footer):
    return Story(title, [line.strip() for line in body.strip().splitlines()], menu.split(), others.split("|"), footer)


STORIES = {
    "en": _story(
        "The old mill turns again after thirty years",
        """
        The wheel of the old mill turned on Saturday, for the first time in thirty years, as the whole village watched.
        Volunteers had spent two winters clearing the channel, and a carpenter cut forty new paddles from local oak.
        The first sack of flour went to the school, where the children baked bread for everyone who had helped.
        From May the mill will open on Sundays, as long as the river is high enough, and entry will be free.
        """,
        "Home News Sport Culture Weather Contact",
        "Bus fares will rise in the autumn|Swimming pool closes for repairs|Chess club wins the county cup",
        "© 2025 The Valley Post. All rights reserved.",
    ),
    "zh": _story(
        "停转三十年的老水磨重新转动",
        """
        星期六上午，停转三十年的老水磨重新转动起来，全村的人都赶来观看。
        志愿者用两个冬天清理了水渠，木匠又用本地的橡木做了四十片新的轮叶。
        磨出的第一袋面粉送到了学校，孩子们用它为每一位帮过忙的人烤了面包。
        从五月起，只要河里的水量足够，水磨每个星期天都会开放，参观不收门票。
        """,
        "首页 新闻 体育 文化 天气 联系我们",
        "公交票价今年秋季起调整|游泳馆下周闭馆维修|象棋队夺得全县冠军",
        "版权所有：河谷日报社",
    ),
    "ru": _story(
        "Старая мельница снова заработала спустя тридцать лет",
        """
        В субботу колесо старой мельницы повернулось впервые за тридцать лет, и посмотреть на это пришла вся деревня.
        Добровольцы две зимы расчищали канал, а плотник вырезал из местного дуба сорок новых лопастей.
        Первый мешок муки отвезли в школу, где дети испекли хлеб для всех, кто помогал.
        С мая мельница будет открыта по воскресеньям, если в реке хватит воды, а вход останется бесплатным.
        """,
        "Главная Новости Спорт Культура Погода Контакты",
        "Проезд в автобусах подорожает осенью|Бассейн закрывается на ремонт|Шахматисты выиграли кубок района",
        "© 2010 Вестник долины. Все права защищены.",
    ),
    "el": _story(
        "Ο παλιός μύλος γυρίζει ξανά μετά από τριάντα χρόνια",
        """
        Το Σάββατο η ρόδα του παλιού μύλου γύρισε για πρώτη φορά σε τριάντα χρόνια, μπροστά σε όλο το χωριό.
        Εθελοντές καθάριζαν το αυλάκι δύο χειμώνες, ενώ ένας ξυλουργός έφτιαξε σαράντα νέα φτερά από δρυ.
        Το πρώτο σακί αλεύρι πήγε στο σχολείο, όπου τα παιδιά έψησαν ψωμί για όσους βοήθησαν.
        Από τον Μάιο ο μύλος θα ανοίγει τις Κυριακές, αν το ποτάμι έχει νερό, και η είσοδος θα είναι δωρεάν.
        """,
        "Αρχική Ειδήσεις Αθλητικά Πολιτισμός Καιρός Επικοινωνία",
        "Ακριβαίνουν τα εισιτήρια το φθινόπωρο|Κλείνει για επισκευές το κολυμβητήριο|Κύπελλο για τον σκακιστικό όμιλο",
        "© 2010 Τα Νέα της Κοιλάδας",
    ),
    "pl": _story(
        "Stary młyn znów pracuje po trzydziestu latach",
        """
        W sobotę koło starego młyna obróciło się po raz pierwszy od trzydziestu lat, a patrzyła na to cała wieś.
        Ochotnicy przez dwie zimy oczyszczali kanał, a cieśla wyciął z miejscowego dębu czterdzieści nowych łopat.
        Pierwszy worek mąki trafił do szkoły, gdzie dzieci upiekły chleb dla wszystkich, którzy pomagali.
        Od maja młyn będzie otwarty w niedziele, o ile w rzece wystarczy wody, a wstęp pozostanie bezpłatny.
        """,
        "Start Wiadomości Sport Kultura Pogoda Kontakt",
        "Bilety autobusowe podrożeją jesienią|Basen zamknięty na czas remontu|Szachiści zdobyli puchar powiatu",
        "© 2010 Głos Doliny. Wszelkie prawa zastrzeżone.",
    ),
    "ar": _story(
        "الطاحونة القديمة تدور من جديد بعد ثلاثين عاما",
        """
        دارت عجلة الطاحونة القديمة يوم السبت لأول مرة منذ ثلاثين عاما، وحضر أهل القرية جميعا لمشاهدتها.
        وأمضى المتطوعون شتاءين في تنظيف القناة، وصنع نجار أربعين لوحا جديدا من خشب البلوط المحلي.
        وذهب أول كيس من الدقيق إلى المدرسة، حيث خبز الأطفال خبزا لكل من ساعد في العمل.
        وستفتح الطاحونة أيام الأحد ابتداء من مايو، ما دام ماء النهر كافيا، وسيكون الدخول مجانيا.
        """,
        "الرئيسية أخبار رياضة ثقافة الطقس اتصل",
        "ارتفاع أجرة الحافلات في الخريف|إغلاق المسبح لأعمال الصيانة|نادي الشطرنج يفوز بكأس المنطقة",
        "جميع الحقوق محفوظة لصحيفة الوادي",
    ),
    "ja": _story(
        "古い水車が三十年ぶりに回る",
        """
        土曜日、古い水車が三十年ぶりに回り始め、村じゅうの人が見物に集まった。
        ボランティアは二冬かけて水路を掃除し、大工が地元の樫から四十枚の羽根を作った。
        最初にひいた小麦粉は学校に届けられ、子どもたちが手伝った人のためにパンを焼いた。
        五月からは、川の水が十分にあれば毎週日曜日に公開され、入場は無料となる。
        """,
        "ホーム ニュース スポーツ 文化 天気 お問い合わせ",
        "バス運賃が秋から値上げへ|市民プールが改修のため休館|将棋クラブが県大会で優勝",
        "© 2010 谷間新聞社",
    ),
    "th": _story(
        "โรงสีเก่ากลับมาหมุนอีกครั้งหลังสามสิบปี",
        """
        เมื่อวันเสาร์กังหันของโรงสีเก่ากลับมาหมุนเป็นครั้งแรกในรอบสามสิบปี ชาวบ้านทั้งหมู่บ้านพากันมาดูตั้งแต่เช้า
        อาสาสมัครใช้เวลาสองฤดูหนาวขุดลอกคลอง และช่างไม้ทำใบพัดใหม่สี่สิบใบจากไม้ในท้องถิ่น
        แป้งถุงแรกถูกส่งไปที่โรงเรียน เด็กนักเรียนนำไปอบขนมปังให้ทุกคนที่มาช่วยงาน
        ตั้งแต่เดือนพฤษภาคมโรงสีจะเปิดทุกวันอาทิตย์หากน้ำในแม่น้ำมีเพียงพอ และเข้าชมได้โดยไม่เสียเงิน
        """,
        "หน้าแรก ข่าว กีฬา วัฒนธรรม อากาศ ติดต่อ",
        "ค่ารถโดยสารจะขึ้นราคาปลายปีนี้|สระว่ายน้ำปิดซ่อมแซมสัปดาห์หน้า|ชมรมหมากรุกคว้าถ้วยจังหวัด",
        "สงวนลิขสิทธิ์ หนังสือพิมพ์หุบเขา",
    ),
}
ENGLISH, CHINESE = STORIES["en"], STORIES["zh"]


def paragraphs(texts, tag="p"):
    return "".join(f"<{tag}>{text}</{tag}>" for text in texts)


def links(texts, each="<li>{}</li>"):
    return "".join(each.format(f'<a href="/{n}/{len(text)}.html">{text}</a>') for n, text in enumerate(texts))


def modern(story, body=None, after="", head=""):
    return (
        f"<html><head><title>{story.title}</title>{head}</head><body><nav><ul>{links(story.menu)}</ul></nav><main>"
        f'<article><h1>{story.title}</h1><div class="content">{paragraphs(story.body) if body is None else body}</div>'
        f"</article>{after}</main><aside><ul>{links(story.others)}</ul></aside><footer>{story.footer}</footer></html>"
    )


def tabled(story):
    return (
        f'<title>{story.title}</title><table width="780"><tr><td colspan="2">{links(story.menu, "{} | ")}</td></tr>'
        f'<tr><td width="180">{links(story.others, "{}<br>")}</td><td><font size="4"><b>{story.title}</b></font><br>'
        f'<br>{"<br><br>".join(story.body)}</td></tr><tr><td colspan="2">{story.footer}</td></tr></table>'
    )


def nameless(story):
    return (
        f"<title>{story.title}</title><div>{links(story.menu, '{} ')}</div><div><div><div>{story.title}</div>"
        f"<div>{paragraphs(story.body, 'div')}</div></div><div>{links(story.others, '<div>{}</div>')}</div></div>"
        f"<div>{story.footer}</div>"
    )


def section(story):
    """A page of links, and no topic page."""
    items = links(story.others * 8, "<li>{}<span>2025-03-18</span></li>")
    return f"<title>{story.menu[1]}</title><ul>{links(story.menu)}</ul><ul>{items}</ul><div>{story.footer}</div>"


def amid_story(markup, story=ENGLISH, **options):
    """The record of an article that has this markup between its paragraphs."""
    return extract(modern(story, paragraphs(story.body[:2]) + markup + paragraphs(story.body[2:])), URL, **options)


def selected(markup, formats="text,markdown,xhtml"):
    """The record of exactly this markup, whatever the models would choose."""
    settings = {"SELECTORS": {"example.org": {"keep": "#all"}}}
    return extract(f'<div id="all">{markup}</div>', URL, formats=formats, settings=settings)


def walked(html, url=URL):
    return walk(parse(html, url))
