//! Reading a zip archive into memory, within limits.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use flate2::bufread::DeflateDecoder;
use rawzip::time::UtcDateTime;
use rawzip::{CompressionMethod, ZipArchive, ZipFileHeaderRecord, ZipSliceArchive};
use snake_env::input::decode_handed_in;

use super::item::{Item, Kind, MAX_SOURCE_BYTES, is_hidden, is_zip, may_be_source};

/// The largest archive of a class, as a file.
pub const MAX_BYTES: u64 = 1 << 30;
/// A class's archive may hold a student's, and that one more.
const MAX_DEPTH: usize = 3;
const MAX_PATH_BYTES: usize = 1000;
/// All that may come before an archive's first file.
const SPLIT_MARK_BYTES: u64 = 4;

/// What may be taken out of an archive and those within it.
#[derive(Clone, Copy, Default)]
pub struct Size {
    files: u64,
    bytes: u64,
}

pub const CLASS: Size = Size { files: 100_000, bytes: 2 << 30 };
pub const STUDENT: Size = Size { files: 10_000, bytes: 256 << 20 };

/// Fills `item` with what `bytes` hold, or else says why it cannot be read. Returns the work done.
pub fn open(item: &mut Item, bytes: &[u8], limit: Size, depth: usize) -> Size {
    let mut reader = Reader { limit, used: Size::default(), depth };
    item.kind = Kind::Folder;
    if let Err(cause) = reader.read(item, bytes) {
        item.children.clear();
        item.kind = Kind::Unread(format!("an archive that cannot be read: {cause}"));
    }
    reader.used
}

struct Reader {
    limit: Size,
    used: Size,
    depth: usize,
}

impl Reader {
    fn read(&mut self, root: &mut Item, bytes: &[u8]) -> Result<()> {
        ensure!(self.depth < MAX_DEPTH, "archives may be nested only {MAX_DEPTH} deep");
        let Ok(archive) = ZipArchive::from_slice(bytes) else { bail!("it is damaged, or no zip") };
        let (mut entries, mut files) = (archive.entries(), Vec::new());
        while let Some(file) = entries.next_entry()? {
            self.spend(Size { files: 1, bytes: 0 })?;
            files.push(file);
        }
        // The end of an archive that was cut off may be that of another, which is stored in it.
        let start = files.iter().map(ZipFileHeaderRecord::local_header_offset).min();
        ensure!(start.unwrap_or(0) <= SPLIT_MARK_BYTES, "it is damaged, or was cut off");
        // A short name in GBK may pass for UTF-8, so the names are judged together.
        let unmarked = files.iter().filter(|file| !file.flags().is_utf8());
        let names: Vec<_> = unmarked.map(|file| file.file_path().as_bytes()).collect();
        let encoding = decode_handed_in(&names.join(&b'/')).1;
        for file in &files {
            let raw = file.file_path().as_bytes();
            ensure!(raw.len() <= MAX_PATH_BYTES, "a path is over {MAX_PATH_BYTES} bytes long");
            let path = match file.flags().is_utf8() {
                true => String::from_utf8_lossy(raw),
                false => encoding.decode_without_bom_handling(raw).0,
            };
            // Without `..` and a root, every path stays within the archive.
            let parts = path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."));
            let parts: Vec<_> = parts.collect();
            if !parts.is_empty() && !parts.iter().any(|part| is_hidden(part)) {
                let item = root.insert(parts.iter().map(|part| part.as_bytes()));
                if !path.ends_with(['/', '\\']) {
                    self.take(item, &archive, file)?;
                }
            }
        }
        Ok(())
    }

    fn take(
        &mut self,
        item: &mut Item,
        archive: &ZipSliceArchive<&[u8]>,
        file: &ZipFileHeaderRecord<'_>,
    ) -> Result<()> {
        let (name, bytes) = (Path::new(&item.name), file.uncompressed_size_hint());
        let is_archive = is_zip(name);
        let limit = if is_archive { STUDENT.bytes } else { MAX_SOURCE_BYTES };
        if file.mode().is_symlink() || !(is_archive || may_be_source(name)) {
            item.kind = Kind::Stray;
        } else if bytes > limit {
            item.leave_unread(format!("it is over {} MiB", limit >> 20));
        } else {
            self.spend(Size { files: 0, bytes })?;
            match inflate(archive, file) {
                Err(cause) => item.leave_unread(cause),
                Ok(bytes) if is_archive => {
                    self.spend(open(item, &bytes, STUDENT, self.depth + 1))?
                }
                Ok(bytes) => (item.kind, item.modified) = (Kind::Packed(bytes), modified(file)),
            }
        }
        Ok(())
    }

    fn spend(&mut self, more: Size) -> Result<()> {
        let (Size { files, bytes }, limit) = (&mut self.used, self.limit);
        (*files, *bytes) = (*files + more.files, *bytes + more.bytes);
        ensure!(*files <= limit.files, "it holds over {} files", limit.files);
        ensure!(*bytes <= limit.bytes, "it unpacks to over {} MiB", limit.bytes >> 20);
        Ok(())
    }
}

fn inflate(archive: &ZipSliceArchive<&[u8]>, file: &ZipFileHeaderRecord<'_>) -> Result<Vec<u8>> {
    ensure!(!file.flags().is_encrypted(), "it has a password");
    let entry = archive.get_entry(file.wayfinder())?;
    let reader: Box<dyn Read> = match file.compression_method() {
        CompressionMethod::STORE => Box::new(entry.data()),
        CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(entry.data())),
        _ => bail!("it is compressed by another method than Deflate; unpack the archive"),
    };
    let mut bytes = Vec::new();
    // One byte more shows a file that lied about its size.
    let reader = reader.take(file.uncompressed_size_hint() + 1);
    entry.verifying_reader(reader).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Seconds since 1970, by the clock of whoever made the archive.
fn modified(file: &ZipFileHeaderRecord<'_>) -> i64 {
    let at = file.last_modified();
    UtcDateTime::from_components(
        at.year(),
        at.month(),
        at.day(),
        at.hour(),
        at.minute(),
        at.second(),
        0,
    )
    .map_or(0, |time| time.to_unix())
}
