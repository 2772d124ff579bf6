//! The kinds of diagnostic. `docs/diagnostics.md` explains each, and a test holds that page to this list.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// A stable name for a kind of problem. It is shown in lower case with hyphens, as in `missing-shader`.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Code {
    BadBsp,
    BadConfig,
    BadDirective,
    BadEntity,
    BadExecutor,
    BadIndex,
    BadJobs,
    BadKey,
    BadNumber,
    BadPack,
    BadPath,
    BadRemote,
    BadUsage,
    BotsCannotLeave,
    BotsCannotReach,
    BotsLimit,
    CacheDamaged,
    CacheUnreadable,
    CacheUnusable,
    CacheUnwritable,
    CannotBuild,
    CannotInit,
    CannotPack,
    CannotPlay,
    CannotView,
    CannotWatch,
    Daemon,
    DaemonLost,
    DamagedAas,
    DamagedArchive,
    DamagedCollision,
    DamagedDef,
    DamagedImage,
    DamagedMaterial,
    DamagedModel,
    DamagedProc,
    DamagedScript,
    DefaultPickups,
    DegenerateBrush,
    DegenerateModel,
    DegeneratePatch,
    DeniedWarnings,
    DroppedScript,
    DuplicateBrush,
    DuplicateName,
    DuplicateShader,
    EmptyModel,
    EngineMemory,
    EntityInSolid,
    ForeignMinimap,
    HeavyPatch,
    HiddenFile,
    HidesLooseFiles,
    IdlePortal,
    IgnoredFlag,
    IncompleteSource,
    InternalError,
    JobFailed,
    Leak,
    LightStyles,
    Limit,
    LongName,
    MisnamedEntity,
    MisplacedBrush,
    MisplacedScript,
    MissingBase,
    MissingDef,
    MissingFile,
    MissingImage,
    MissingKey,
    MissingLevelshot,
    MissingMaterial,
    MissingModel,
    MissingPack,
    MissingPrefab,
    MissingShader,
    MissingSkin,
    MissingSound,
    MissingTarget,
    MonsterCannotReach,
    MonsterStuck,
    MonsterTooLarge,
    NoCache,
    NoCounterpart,
    NoDaemon,
    NoDestination,
    NoEditor,
    NoEngine,
    NoEntity,
    NoLight,
    NoMaps,
    NoModel,
    NoThreads,
    NonConvexBrush,
    NotConverted,
    NotFound,
    OmittedEntity,
    OtherGame,
    OutputClash,
    OutsideWorld,
    PackCycle,
    PrefabCycle,
    PreviewOnDisk,
    RejectedShader,
    RemoteDamaged,
    RemoteUnreadable,
    RemoteUnwritable,
    ReplacedAas,
    Sealed,
    ServerComplaint,
    Slurm,
    StaleAas,
    Syntax,
    TooLargeForBots,
    TooManyEntities,
    UnknownClass,
    UnknownDirective,
    UnknownKeyword,
    UnreadableFolder,
    UnreadableSource,
    UnsupportedDirective,
    UnsupportedGame,
    UnsupportedKey,
    UnsupportedKeyword,
    UnsupportedModel,
    UnwritableOutput,
    WouldOverwrite,
    ZFighting,
}

impl Code {
    /// The codes that a build or `pack` can give as warnings about a map or its game files. Only these can be silenced.
    #[doc(hidden)]
    #[rustfmt::skip]
    pub const MAP_WARNINGS: &[Self] = {
        use Code::*;
        &[
            BadDirective, BadKey, BadNumber, BadPack, BotsCannotLeave, BotsCannotReach, BotsLimit, DamagedArchive,
            DamagedImage, DamagedMaterial, DamagedModel, DamagedScript, DefaultPickups, DegenerateBrush,
            DegenerateModel, DegeneratePatch, DroppedScript, DuplicateBrush, DuplicateName, DuplicateShader,
            EmptyModel, EngineMemory, EntityInSolid, ForeignMinimap, HeavyPatch, HiddenFile, IdlePortal, LightStyles,
            LongName, MisnamedEntity, MisplacedBrush, MisplacedScript, MissingBase, MissingDef, MissingImage, MissingKey,
            MissingLevelshot, MissingMaterial, MissingModel, MissingPack, MissingPrefab, MissingShader, MissingSkin,
            MissingSound, MissingTarget, MonsterCannotReach, MonsterStuck, MonsterTooLarge, NoCounterpart,
            NoDestination, NoLight, NonConvexBrush, OmittedEntity, OtherGame, OutsideWorld, PackCycle, RejectedShader,
            ReplacedAas, Sealed, StaleAas, TooManyEntities, UnknownClass, UnknownDirective, UnknownKeyword,
            UnsupportedDirective, UnsupportedKey, UnsupportedKeyword, UnsupportedModel, ZFighting,
        ]
    };

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl Deref for Code {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<&str> for Code {
    fn eq(&self, name: &&str) -> bool {
        self.as_str() == *name
    }
}
