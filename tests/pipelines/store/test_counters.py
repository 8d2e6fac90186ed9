import pytest

from mainblock.pipelines.store.counters import without_counters

COUNTERS = """This article has been read {} times.
Views: {}
Views of this article: {}
本文阅读量 {}
{} views
Viewed {} times since publication
This post was viewed by {} people so far!
{} people have read this story.
Hits {} | Downloads (downloaded {} times)
Author: Ann Lee Date: 2025-03-18 Views: {}
Posted in News, {} views
The council meets again in May. This page has had {} visitors.
本文已被阅读{}次。
阅读量：{}
浏览 {} 次
已有{}人阅读
来源：办公室 发布时间：2025-03-18 点击数：{}
附件【名单.doc】已下载{}次
瀏覽人次：{}
この記事は{}回読まれました。
閲覧数：{}
조회수 {}회
Dieser Artikel wurde {} Mal gelesen.
{} Aufrufe
Cet article a été lu {} fois.
Este artículo ha sido leído {} veces.
Esta notícia foi lida {} vezes
Questo articolo è stato letto {} volte
Dit bericht is {} keer bekeken
Artikeln har lästs {} gånger
Liczba wyświetleń: {}
Článek byl přečten {}krát
Megtekintések száma: {}
Эту статью прочитали {} раз
Просмотров: {}
Переглядів: {}
Διαβάστηκε {} φορές
Bu haber {} kez okundu.
Artikel ini telah dibaca {} kali
Lượt xem: {}
จำนวนผู้เข้าชม {} ครั้ง
عدد المشاهدات: {}
تعداد بازدید: {}
{} צפיות
यह लेख {} बार पढ़ा गया""".splitlines()
FIGURES = """The museum had {} visitors.
Visitors: {}
The film was seen by {} pupils.
The video has been viewed {} times.
The video, viewed {} times, was taken down.
Pupils read {} books a year.
This article shows that {} farmers read the weather report.
Price: {}
Read this notice before {} March.
Read article {}.
本通知下载截止3月{}日
Views\t{}
全年共有{}名学生阅读了这本书。
该视频点击量达{}次，引发热议。
报名人数：{}
Das Buch wurde {} Mal gelesen.
Музей посетили {} человек.""".splitlines()


def within_an_article(line, number):
    return without_counters(["First.", "Second.", line.replace("{}", number), "Last but one.", "Last."])


@pytest.mark.parametrize("line", COUNTERS)
def test_a_counter_may_rise(line):
    assert within_an_article(line, "999") == within_an_article(line, "1,041")


@pytest.mark.parametrize("line", FIGURES)
def test_the_articles_own_figure_counts(line):
    assert within_an_article(line, "999") != within_an_article(line, "1,041")


def test_at_the_end_of_a_text_a_bare_count_of_visitors_is_a_counter():
    assert without_counters(["The museum had 9 visitors.", "Visitors: 12"]) == ["The museum had 9 visitors."]
