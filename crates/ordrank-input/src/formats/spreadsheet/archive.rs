//! Measures a workbook before it is parsed, since a small archive can stand for a huge sheet.

use std::collections::HashMap;
use std::io::{self, BufReader, Cursor, Read};

use calamine::Dimensions;
use ordrank::{Context, Error, Result};
use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use crate::formats::unwind;
use crate::limits::{self, SHEET_BYTES, SHEET_CELLS};

pub(super) enum Workbook {
    Xls,
    Xlsx,
    /// With the cells of each sheet that are merged down a column, which calamine does not report.
    Ods(HashMap<String, Vec<Dimensions>>),
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    unwind::damaged("workbook", cause)
}

/// The format of the workbook in `bytes`, if it is within the limits.
pub(super) fn inspect(bytes: &[u8], cx: &Context) -> Result<Workbook> {
    if bytes.starts_with(&[0xd0, 0xcf]) {
        return Ok(Workbook::Xls);
    }
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        // The sizes that an archive declares can lie.
        let mut part = archive.by_index(index).map_err(damaged)?;
        while let read @ 1.. = io::copy(&mut part.by_ref().take(1 << 22), &mut io::sink()).map_err(damaged)? {
            unpacked += read;
            limits::check_unpacked(bytes.len() as u64, unpacked)?;
            cx.check()?;
        }
    }
    if let Ok(content) = archive.by_name("content.xml") {
        return inspect_ods(content);
    }
    if archive.index_for_name("xl/workbook.bin").is_some() {
        return Err(Error::input("this is a binary xlsb workbook; save it as xlsx or CSV"));
    }
    if archive.index_for_name("[Content_Types].xml").is_none() {
        return Err(Error::input("this is a zip archive, not a workbook; unpack it, or use gzip"));
    }
    Ok(Workbook::Xlsx)
}

/// An ods file can repeat a row or a cell any number of times, and all its sheets are laid out in full when it opens.
fn inspect_ods(content: impl Read) -> Result<Workbook> {
    let (mut xml, mut buffer) = (quick_xml::Reader::from_reader(BufReader::new(content)), Vec::new());
    let (mut earlier, mut rows, mut columns, mut height, mut width) = (0_u64, 0_u64, 0_u64, 0_u64, 0_u64);
    let (mut row_copies, mut copies, mut text) = (1, 1, 0_u64);
    let (mut sheet, mut merged) = (String::new(), HashMap::<_, Vec<_>>::new());
    loop {
        buffer.clear();
        let event = xml.read_event_into(&mut buffer).map_err(damaged)?;
        let mut is_filled = false;
        match &event {
            // A cell takes four numbers' room, and a sheet is copied once.
            Event::Eof => {
                return limits::check_memory(((earlier + height * width) * 8 + text / 4) as usize)
                    .map(|()| Workbook::Ods(merged));
            }
            Event::Text(cell) => text = text.saturating_add((cell.len() as u64).saturating_mul(copies)),
            Event::Start(tag) | Event::Empty(tag) => match tag.name().as_ref() {
                "table:table" => {
                    (earlier, rows, height, width) = (earlier + height * width, 0, 0, 0);
                    let name = tag.try_get_attribute("table:name").map_err(damaged)?;
                    sheet = name
                        .and_then(|name| name.normalized_value(XmlVersion::Implicit1_0).ok())
                        .unwrap_or_default()
                        .into();
                }
                "table:table-row" => {
                    row_copies = count(tag, "table:number-rows-repeated");
                    (rows, columns) = (rows + row_copies, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    if let (down @ 2.., 1) =
                        (count(tag, "table:number-rows-spanned"), count(tag, "table:number-columns-spanned"))
                    {
                        let place = |row: u64| [row, columns].map(|at| u32::try_from(at).unwrap_or(u32::MAX)).into();
                        let top = rows.saturating_sub(row_copies);
                        merged
                            .entry(sheet.clone())
                            .or_default()
                            .push(Dimensions::new(place(top), place(top + down - 1)));
                    }
                    let column_copies = count(tag, "table:number-columns-repeated");
                    (columns, copies) = (columns + column_copies, row_copies * column_copies);
                    is_filled = ["office:value", "table:formula", "-value="].iter().any(|name| tag.contains(name));
                    text = text.saturating_add((tag.len().saturating_sub(256) as u64).saturating_mul(copies));
                }
                "text:s" => text = text.saturating_add(count(tag, "text:c").saturating_mul(copies)),
                _ => {}
            },
            _ => {}
        }
        if is_filled {
            (height, width) = (rows, width.max(columns));
        }
        if height.saturating_mul(width).saturating_add(earlier) > SHEET_CELLS as u64 || text > SHEET_BYTES as u64 {
            return Err(limits::too_large_a_sheet());
        }
    }
}

/// An attribute that counts repeats or spans, and is one if absent.
fn count(tag: &BytesStart<'_>, name: &str) -> u64 {
    let attribute = tag.try_get_attribute(name).ok().flatten();
    attribute.and_then(|count| count.value.parse::<u64>().ok()).unwrap_or(1).min(1 << 31)
}
